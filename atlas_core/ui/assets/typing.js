if (!window.atlasProtectsTyping) {
    window.atlasProtectsTyping = true;

    // A text box sends its text when the focus leaves it, but never if the focus goes by way of its
    // own "show password" or help button, as it does with the Tab key.
    document.addEventListener("focusout", ({target, relatedTarget}) => {
        const box = target.closest?.(".stTextInput");
        if (box && target.matches("input") && box.contains(relatedTarget)) {
            target.dispatchEvent(new FocusEvent("focusout", {bubbles: true}));
        }
    });

    // Tab can reach a field that lies behind the panel of unsaved changes.
    document.addEventListener("keyup", ({key, target}) => {
        const panel = document.querySelector('.stBottom:has([class*="st-key-review-"])');
        if (key !== "Tab" || !panel || panel.contains(target) || !target.closest(".stMain")) return;
        if (target.getBoundingClientRect().bottom > panel.getBoundingClientRect().top) {
            target.scrollIntoView({block: "center"});
        }
    });

    // Drafts live in the session, which ends when its tab is closed or reloaded.
    window.addEventListener("beforeunload", (event) => {
        const typing = document.activeElement?.closest('[class*="st-key-draft-"]')
            ?.querySelector('[data-testid="InputInstructions"]')?.textContent.includes("Press");
        if (typing || document.querySelector('.st-key-unsaved, [class*="st-key-review-draft"]')) {
            event.preventDefault();
        }
    });
}
