import subprocess
import sys
import sysconfig
import zipfile

from playwright.sync_api import expect

from atlas_core import paths
from atlas_core.ui.frame import PAGES
from tests.support.browser import settle


def test_an_installed_wheel_serves_the_whole_dashboard_from_any_folder(
    programs, page, serve_atlas, tmp_path
):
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

    # Another Streamlit app's folder, whose pages and options Atlas must not take up.
    folder = tmp_path / "elsewhere"
    (folder / ".streamlit").mkdir(parents=True)
    (folder / ".streamlit/config.toml").write_text("[browser]\ngatherUsageStats = true\n")
    (folder / "app.py").write_text("raise SystemExit('the wrong app')")
    command = [environment / "bin/atlas", "serve", "--port", "0", "--no-browser"]
    server = serve_atlas(command=command, cwd=folder)

    requested, complaints = [], []
    page.on("request", lambda request: requested.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    for entry in PAGES:
        if (paths.ROOT / "pages" / f"{entry.name}.py").exists():
            page.goto(f"{server.url}/{'' if entry.name == 'chat' else entry.name}")
            expect(page).to_have_title(f"{entry.name.capitalize()} · Atlas")
            settle(page)
            expect(page.get_by_test_id("stAlertContentError")).to_have_count(0, timeout=1)
    expect(page.get_by_test_id("stSidebarLogo")).to_be_visible()
    expect(page.get_by_test_id("stAppDeployButton")).to_have_count(0)
    expect(page.get_by_test_id("stApp")).to_have_css("color", "rgb(27, 35, 51)")
    assert [url for url in requested if not url.startswith((server.url, "data:", "blob:"))] == []
    assert [text for text in complaints if "Content Security Policy" in text] == []
    assert "Traceback" not in server.output
