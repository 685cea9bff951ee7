"""Helpers for players on a plain page."""

from playwright.sync_api import expect

from tutor.view.player import player_html

expect.set_options(timeout=60_000)


def load_page(page, body):
    """Load `body` as a new document, and return the list that collects its errors."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_content(
        '<!doctype html><html lang="en"><title>Runs</title>'
        f'<meta name="color-scheme" content="light dark"><main>{body}</main>'
    )
    return errors


def open_player(page, trace, step=None, **options):
    errors = load_page(page, player_html(trace, start_at=step, **{"autoplay": False} | options))
    assert not errors
    return page.locator(".tutor-player")


def get_node_names(root, selector):
    """Return the names of the nodes that match, such as ".lit"."""
    return root.locator(f".node{selector}").evaluate_all("all => all.map(n => n.dataset.name)")


def get_field_text(root, name):
    return root.locator(f'.field:has(> .key > bdi:text-is("{name}")) > .value').inner_text()


def click_button(root, label):
    root.get_by_role("button", name=label, exact=True).click()


def observe_lit_nodes(root):
    """Return a function that lists the nodes lit from now on."""
    root.evaluate(
        """host => new MutationObserver(() => (host.litNodes ??= []).push(
            host.shadowRoot.querySelector('.node.lit').dataset.name
        )).observe(host, {attributeFilter: ['data-step']})"""
    )
    return lambda: root.evaluate("host => host.litNodes")
