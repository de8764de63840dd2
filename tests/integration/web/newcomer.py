"""Meets kyarn's pages for the first time. With KYARN_SCREENSHOTS, it leaves a picture of each in that folder."""

import os
import re
import sys

from browser import leads, main
from playwright.sync_api import expect

LONG = "quarterly-revenue-reconciliation-for-all-european-subsidiaries"
EVERY = ["gang", "doomed", LONG, "hungry"]


def arrives(page, tenant, nobody, admin):
    logs_in_with_few_rights(page, tenant, nobody)
    keeps_the_page_through_a_mistyped_token(page, admin)
    is_told_why(page)
    filters(page)
    keeps_the_box_and_the_list_together(page)
    sees_a_cordoned_node_and_its_pods(page)
    sees_every_column(page)
    kills_with_live_off(page)


def log_in(page, token):
    page.get_by_label("Kubernetes bearer token").fill(token)
    page.keyboard.press("Enter")


def log_out(page):
    page.get_by_role("button", name="Log out").click()
    expect(page.get_by_role("heading", name="Log in")).to_be_visible()


def logs_in_with_few_rights(page, tenant, nobody):
    assert page.goto("/login").status == 200
    log_in(page, tenant)
    expect(leads(page)).to_have_text(EVERY)
    expect(page.get_by_role("navigation", name="Sections").get_by_role("link")).to_have_text(["Applications"])
    page.goto("/cluster/scheduler")
    page.get_by_role("link", name="See the applications").click()
    page.get_by_role("link", name="doomed").click()
    page.expected_dialogs.append("Kill etl/doomed?")
    page.get_by_role("button", name="Kill").click()
    expect(page.get_by_role("status")).to_contain_text("The kill of etl/doomed failed: you may not")
    log_out(page)
    log_in(page, nobody)
    expect(page.locator("main")).to_contain_text("Ask an administrator")
    log_out(page)


def keeps_the_page_through_a_mistyped_token(page, admin):
    page.goto("/cluster/apps?user=mira")
    for wrong, why in [("two words", "not a token"), ("x" + admin, "does not accept")]:
        log_in(page, wrong)
        expect(page.locator("#failure")).to_contain_text(why)
    log_in(page, admin)
    expect(leads(page)).to_have_text(["gang", "hungry"])


def is_told_why(page):
    page.goto("/cluster/apps/etl/gang")
    for text in ["gang of 4 w pods (cpu 8, memory 4Gi in all)", "for a pod of cpu 2, memory 1Gi", "other pods ending, or more"]:
        expect(page.locator("#explanation")).to_contain_text(text)
    page.goto("/cluster/apps/etl/hungry")
    attempts = page.locator("section", has=page.get_by_role("heading", name="Attempts"))
    expect(attempts).to_contain_text(re.compile("-104 is YARN's exit status for .* killed for memory.* 137"))


def filters(page):
    page.goto("/cluster/apps")
    page.get_by_role("searchbox").fill("oomkilled")
    expect(leads(page)).to_have_text(["hungry"])
    expect(page.locator("tbody")).to_contain_text("OOMKilled")
    page.get_by_role("link", name="Clear").click()
    page.get_by_role("combobox", name="Queue").select_option("root.adhoc")
    page.get_by_role("combobox", name="User").select_option("noor")
    expect(leads(page)).to_have_text(["doomed"])
    page.go_back()
    expect(leads(page)).to_have_text(["gang", "doomed", "hungry"])
    expect(page.get_by_role("combobox", name="User")).to_have_value("")


def keeps_the_box_and_the_list_together(page):
    box = page.get_by_role("searchbox")
    page.goto("/cluster/apps")
    page.get_by_role("link", name="Running").click()
    box.fill("doomed")
    expect(leads(page)).to_have_text(["doomed"])
    page.go_back()
    expect(leads(page)).to_have_text(EVERY)
    expect(box).to_have_value("")

    held = []
    page.route("**/*search=gang", lambda route: held.append(route))
    with page.expect_request("**/*search=gang"):
        box.fill("gang")
    expect(page.locator("table")).to_have_css("opacity", "0.4")
    with page.expect_event("requestfailed"):
        box.fill("hungry")
    expect(leads(page)).to_have_text(["hungry"])
    expect(page.locator("table")).to_have_css("opacity", "1")
    expect(page.get_by_role("alert")).to_be_hidden()
    page.unroute_all(behavior="ignoreErrors")


def sees_a_cordoned_node_and_its_pods(page):
    page.goto("/cluster/nodes?search=cordoned")
    expect(leads(page)).to_have_text(["node-1"])
    expect(page.locator("tbody")).to_contain_text("cordoned")
    page.goto("/cluster/apps/etl/doomed")
    node = page.get_by_role("region", name="Details").get_by_role("link").last.inner_text()
    page.keyboard.press("n")
    page.locator(f'[data-row="{node}"]').get_by_title("Its pods").click()
    page.get_by_role("link", name="etl/doomed", exact=True).click()
    expect(page.locator("h1")).to_contain_text("doomed")


def sees_every_column(page):
    paths = ["scheduler", "apps", "nodes", "nodes/node-1", "queue?path=adhoc", *(f"apps/etl/{it}" for it in EVERY)]
    for width, height in [(390, 800), (1280, 720)]:
        page.set_viewport_size({"width": width, "height": height})
        for path in paths:
            page.goto(f"/cluster/{path}")
            if folder := os.environ.get("KYARN_SCREENSHOTS"):
                page.screenshot(path=f"{folder}/{width}-{re.sub('[^a-z]', '-', path)[:20]}.png", full_page=True)
            beyond = "(all) => all.filter((it) => it.scrollWidth > it.clientWidth + 1).map((it) => it.innerText)"
            assert page.locator("html, .scroll").evaluate_all(beyond) == [], (width, path)


def kills_with_live_off(page):
    page.set_viewport_size({"width": 390, "height": 400})
    page.goto("/cluster/apps/etl/doomed")
    page.get_by_role("button", name="Live").click()
    page.reload()
    expect(page.get_by_role("button", name="Live")).to_have_attribute("aria-pressed", "false")
    page.expected_dialogs.append("Kill etl/doomed?")
    page.get_by_role("button", name="Kill").click()
    expect(page.get_by_role("status")).to_have_text("The kill of etl/doomed is accepted.")
    expect(page.locator("h1")).to_contain_text("KILLED")

    page.get_by_role("button", name="Live").click()
    expect(page.get_by_role("cell", name="Stopped, since")).to_be_visible()
    assert "deadline" not in page.locator("main").inner_text().lower()
    page.get_by_role("cell", name="Stopped, since").scroll_into_view_if_needed()
    page.context.set_offline(True)
    expect(page.get_by_role("alert")).to_contain_text("out of date")
    expect(page.get_by_role("alert")).to_be_in_viewport()


if __name__ == "__main__":
    main(globals()[sys.argv[1]], *sys.argv[2:])
