if (!window.atlasLinkTables) {
    window.atlasLinkTables = true;
    const DOUBLE_CLICK_MS = 500;

    // The second click of a double click would land on what the first one opened.
    const ignoreNextClick = () => {
        const options = {capture: true, signal: AbortSignal.timeout(DOUBLE_CLICK_MS)};
        for (const type of ["pointerdown", "pointerup", "mousedown", "mouseup", "click"]) {
            window.addEventListener(type, (event) => {
                event.stopPropagation();
                event.preventDefault();
            }, options);
        }
    };

    document.addEventListener("click", (event) => {
        const link = event.target.closest(".atlas-links tr")?.querySelector("a");
        if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
        const byMouse = event.detail > 0;
        if (byMouse && link.closest("tr").contains(getSelection().anchorNode)) {
            if (!getSelection().isCollapsed) return; // Text is being selected.
        }
        event.preventDefault();
        if (byMouse) ignoreNextClick();
        // Streamlit runs the page again for the new address, as it does after Back.
        if (link.href !== location.href) history.pushState(null, "", link.href);
        window.dispatchEvent(new PopStateEvent("popstate"));
    });

    // A table is one stop for Tab, and the arrow keys move between its rows.
    document.addEventListener("keydown", (event) => {
        if (!event.target.matches(".atlas-links a")) return;
        const links = [...event.target.closest("tbody").querySelectorAll("a")];
        const at = links.indexOf(event.target);
        const places = {ArrowUp: at - 1, ArrowDown: at + 1, Home: 0, End: links.length - 1};
        const next = links[places[event.key]];
        if (!next) return;
        event.preventDefault();
        for (const link of links) link.tabIndex = link === next ? 0 : -1;
        next.focus();
    });
}
