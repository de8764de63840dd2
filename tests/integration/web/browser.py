"""Uses kyarn's pages in Chromium, as a person would."""

import os
import re
import shutil
import sys

from playwright.sync_api import expect, sync_playwright

PATIENCE = 90_000
MARKED_UP_QUEUE = "<img src=x onerror=alert(1)>"


def leads(page):
    return page.locator("tbody .lead")


def reads(page):
    shows_the_queue_tree(page)
    works_by_keyboard(page)
    keeps_markup_as_text(page)
    has_light_and_dark(page)
    says_when_it_is_out_of_date(page)


def shows_the_queue_tree(page):
    page.goto("/")
    expect(leads(page)).to_have_text(["root", "bi", MARKED_UP_QUEUE, "etl"])
    bar = page.get_by_role("img", name="cpu: used 4, demand 4, fair share 2, minimum 2, maximum 4")
    whole = bar.locator(".beyond").bounding_box()
    for part, begins, ends in [("used", 0, 0.25), ("over", 0.25, 0.5), ("track", 0, 0.5)]:
        box = bar.locator(f".{part}").bounding_box()
        assert abs(box["x"] - whole["x"] - begins * whole["width"]) < 2, part
        assert abs(box["width"] - (ends - begins) * whole["width"]) < 2, part
    expect(page.get_by_role("img", name="masters hold cpu 1, memory 1Gi of cpu 2, memory 4Gi")).to_be_visible()
    expect(page.get_by_role("img", name="CPU in use").locator("path[class^=layer]")).to_have_text(["etl"])

    page.get_by_role("link", name="Fold root.bi").press("Enter")
    expect(leads(page)).to_have_text(["root", "bi", "etl"])
    expect(page.get_by_role("link", name="Unfold root.bi")).to_be_focused()
    page.get_by_role("link", name="gpu", exact=True).click()
    expect(page.get_by_role("img", name="a.io/gpu: used 1, demand 1, fair share 3")).to_be_visible()


def works_by_keyboard(page):
    page.keyboard.press("a")
    expect(leads(page)).to_have_text(["report", "done", "broken", "late", "nightly"])
    page.get_by_role("link", name="Application", exact=True).press("Enter")
    expect(leads(page)).to_have_text(["broken", "done", "late", "nightly", "report"])
    page.keyboard.press("Enter")
    expect(leads(page)).to_have_text(["report", "nightly", "late", "done", "broken"])
    page.keyboard.type("/etl mira")
    expect(leads(page)).to_have_text(["nightly", "done"])
    page.get_by_role("searchbox").fill("queuemax")
    expect(leads(page)).to_have_text(["late"])
    for key in ["Escape", "j", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#explanation")).to_contain_text("root.etl holds 4 of its maximum of 4 CPUs")
    page.get_by_role("link", name="etl/nightly").press("Enter")
    for text in ["appattempt_1767225600000_0001_000001", "nightly-map-3", "root.bi was below its minimum"]:
        expect(page.get_by_role("cell", name=text)).to_be_visible()
    page.keyboard.press("n")
    expect(leads(page)).to_have_text(["node-1", "node-2"])


def keeps_markup_as_text(page):
    for path, text in [
        ("/cluster/apps/etl/broken", "<script>alert(1)</script>"),
        ("/cluster/apps/etl/broken", "<b>exit 3</b>"),
        ("/cluster/apps", "<i>sam</i>"),
        ("/cluster/apps?queue=<b>bold", "<b>bold"),
        (f"/cluster/queue?path=root.bi.{MARKED_UP_QUEUE}", MARKED_UP_QUEUE),
    ]:
        page.goto(path)
        expect(page.locator("main")).to_contain_text(text)
        page.evaluate("refresh()")
        expect(page.locator("main")).to_contain_text(text)
        assert page.locator("main :is(script, img, b, i)").count() == 0, path


def has_light_and_dark(page):
    def is_dark():
        colour = page.evaluate("getComputedStyle(document.body).backgroundColor")
        return int(re.findall(r"\d+", colour)[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Theme").click()
    page.reload()
    assert not is_dark()


def says_when_it_is_out_of_date(page):
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("out of date")
    expect(leads(page)).to_have_text([MARKED_UP_QUEUE])
    page.context.set_offline(False)
    expect(page.get_by_role("alert")).to_be_hidden()


def shows_capacities(page):
    page.goto("/")
    expect(leads(page)).to_have_text(["root", "bi", "eng", "adhoc", "etl", "made"])
    expect(page.locator(".tiles")).to_contain_text("18 of 32")
    etl = page.locator('[data-row="root.eng.etl"]')
    expect(etl.locator(".number")).to_have_text(["75%", "80%", "133.3%", "16", "16Gi / 12Gi", "20%", "2", "0"])
    expect(etl.get_by_role("img", name="cpu: used 16, demand 23", exact=True).locator(".over")).to_have_count(0)
    bar = etl.get_by_role("img", name="capacity 12Gi, maximum 19.2Gi")
    assert abs(bar.locator(".over").bounding_box()["width"] * 8 - bar.locator(".beyond").bounding_box()["width"]) < 16
    assert "share" not in page.locator("main").inner_text().lower()

    etl.get_by_role("link", name="etl").click()
    expect(page.locator("h1")).to_contain_text("above capacity")
    users = page.locator("section", has=page.get_by_role("heading", name="Users"))
    expect(users.locator("tbody tr").last.locator("td")).to_have_text(["bob", "1", "0", "cpu 3, memory 3Gi", "0.5", "memory 6Gi"])
    assert "share" not in page.locator("main").inner_text().lower()


def pages(page):
    page.goto("/cluster/apps?sort=name")
    seen = []
    for label in ["1–50 of 120", "51–100 of 120", "101–120 of 120"]:
        expect(page.get_by_role("navigation", name="Pages")).to_contain_text(label)
        expect(leads(page).first).to_be_in_viewport()
        seen += leads(page).all_inner_texts()
        page.get_by_role("link", name="Next").press("Enter")
    assert seen == sorted(f"job-{number}" for number in range(120))
    page.get_by_role("link", name="Running 12").click()
    expect(leads(page)).to_have_count(12)


def steers(page, token, app):
    page.goto("/cluster/apps")
    page.get_by_label("Kubernetes bearer token").fill(token)
    page.keyboard.press("Enter")
    expect(leads(page)).to_have_text(["clicked"])
    assert token not in page.content() and page.evaluate("document.cookie") == ""
    page.keyboard.press("j")

    other = page.context.new_page()
    other.on("dialog", lambda dialog: dialog.accept())
    other.goto(f"/cluster/app/{app}")
    other.get_by_role("button", name="Kill").click()
    expect(other.locator("h1")).to_contain_text("KILLED")
    other.close()
    expect(page.locator("tbody")).to_contain_text("KILLED")
    expect(leads(page)).to_be_focused()

    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()


def tracks(page, token, app):
    page.goto(f"/cluster/app/{app}")
    page.get_by_label("Kubernetes bearer token").fill(token)
    page.keyboard.press("Enter")
    link = page.get_by_role("link", name="Master's pages").get_attribute("href")
    # In a tab of its own, since this page is meant to break its policy.
    masters = page.context.new_page()
    masters.goto(link)
    expect(masters.locator("#result")).to_have_text("only own")


def answer(dialog, expected, surprises):
    if dialog.message not in expected:
        surprises.append(dialog.message)
    dialog.accept()


def main(check, url, *arguments):
    chromium = shutil.which(os.environ.get("KYARN_CHROMIUM", "chromium"))
    assert chromium, "these tests need Chromium: put it on PATH, or name it in KYARN_CHROMIUM"
    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu", "--disable-quic"])
        context = browser.new_context(base_url=url, color_scheme="light")
        context.set_default_timeout(PATIENCE)
        page, surprises = context.new_page(), []
        page.on("pageerror", lambda error: surprises.append(error))
        page.expected_dialogs = []
        page.on("dialog", lambda dialog: answer(dialog, page.expected_dialogs, surprises))
        page.on("console", lambda message: "Content Security Policy" in message.text and surprises.append(message.text))
        page.on("request", lambda request: request.url.startswith(url) or surprises.append(request.url))
        check(page, *arguments)
        assert not surprises, surprises


if __name__ == "__main__":
    main(globals()[sys.argv[1]], *sys.argv[2:])
