import subprocess
import sys
import sysconfig
import threading
import zipfile

from playwright.sync_api import expect

from atlas_core.common import paths
from atlas_core.providers.scripted import Say
from atlas_core.ui.frame import PAGES
from tests.support.browser import go_to, send
from tests.support.provider import chain_settings


def install(programs, tmp_path):
    """Build the wheel and install it into a new environment, whose `atlas` command is returned."""
    uv, environment = programs.find("uv"), tmp_path / "environment"
    subprocess.run([uv, "build", "--wheel", "--out-dir", tmp_path, paths.ROOT], check=True)
    [wheel] = tmp_path.glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        added = {name.partition("/")[0] for name in archive.namelist()}
    assert {name for name in added if not name.endswith(".dist-info")} == {"atlas_core"}

    subprocess.run([uv, "venv", "--python", sys.executable, environment], check=True)
    subprocess.run([uv, "pip", "install", "--no-deps", "--python", environment, wheel], check=True)
    # The dependencies are borrowed, in a way that does not bring the checkout along.
    [packages] = environment.glob("lib/*/site-packages")
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return environment / "bin/atlas"


def test_the_installed_app_fails_over_is_tuned_and_charts_the_error_from_any_folder(
    programs, page, serve_atlas, serve_provider, tmp_path
):
    # Another Streamlit app's folder, whose pages and options Atlas must not take up.
    folder = tmp_path / "elsewhere"
    (folder / ".streamlit").mkdir(parents=True)
    (folder / ".streamlit/config.toml").write_text("[browser]\ngatherUsageStats = true\n")
    (folder / "app.py").write_text("raise SystemExit('the wrong app')")
    command = [install(programs, tmp_path), "serve", "--port", "0", "--no-browser"]
    die = threading.Event()
    a = serve_provider(Say(["The total is 4", die], then="cut"), "A answers.")
    b = serve_provider("The total is 52.", "B answers.")
    server = serve_atlas(chain_settings(a, b), command=command, cwd=folder)

    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    main = page.get_by_test_id("stMainBlockContainer")
    page.goto(server.url)
    send(page, "What is the sum?")
    expect(main).to_contain_text("The total is 4")
    die.set()
    expect(main).to_contain_text("The total is 52.")
    expect(main).to_contain_text("b/model ·")
    expect(main).not_to_contain_text("The total is 4")

    go_to(page, "Chains")
    page.get_by_role("button", name="Move a/model later").click()
    expect(page.locator(".atlas-changes ins")).to_have_text(["b/model", "a/model"])
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_text("Saved as revision 2")).to_be_visible()
    go_to(page, "Chat")
    send(page, "Who answers now?")
    expect(main).to_contain_text("B answers.")
    assert (a.count, b.count) == (1, 2)

    go_to(page, "Log")
    expect(page.locator(".atlas-legend li").first).to_contain_text("Cut stream")

    for entry in PAGES:
        go_to(page, entry.name.capitalize())
        expect(page.get_by_test_id("stAlertContentError")).to_have_count(0, timeout=1)
    expect(page.get_by_test_id("stSidebarLogo")).to_be_visible()
    expect(page.get_by_test_id("stAppDeployButton")).to_have_count(0)
    expect(page.get_by_test_id("stApp")).to_have_css("color", "rgb(27, 35, 51)")
    assert [url for url in requested if not url.startswith((server.url, "data:", "blob:"))] == []
    assert [text for text in complaints if "Content Security Policy" in text] == []
    assert "Traceback" not in server.output
