"""Real typing and double clicks, through a proxy that adds 300 ms as Binder does."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from tests.blocks.samples import ORDERS
from tests.lab import serve, write_notebook
from tests.widgets.latency_proxy import add_latency

CHAT_CELL = f"""\
import tutor
from tutor.blocks import parse_agent
tools = [lambda reply: {{'order_number': reply if reply.isdigit() else None}}]
tutor.chat(parse_agent({ORDERS.replace("threshold: 3", "threshold: 6")!r}, tools=tools))"""

PLAYGROUND_CELL = """\
from dataclasses import dataclass, replace
from tutor import END, START, StateGraph

@dataclass(frozen=True)
class Ticket:
    customer: str
    notes: tuple[str, ...] = ("late", "$5 or $6")
    calls: int = 0

def desk(back_to="call", max_count=2):
    graph = StateGraph(Ticket)
    greet = graph.node("greet", lambda t: t)
    call = graph.node("call", lambda t: replace(t, calls=t.calls + 1))
    pay = graph.node("pay", lambda t: print(f"Paying {t.customer!r}") or t)
    START >> greet >> call >> graph.loop("retry", back_to=back_to, max_count=max_count, then=pay)
    pay >> END
    return graph.compile()

labels = {"back_to": "Loop back to", "max_count": "Max loop count"}
tutor.playground(desk, Ticket("Ana"), labels=labels, choices={"back_to": ["greet", "call"]})"""

APPROVAL_CELL = '''\
def refund(euros: int) -> str:
    """Pay a refund."""
    print("Refunded", euros)
    return "done"

model = tutor.ScriptedModel([tutor.call("refund", euros=n) for n in (5, 50, 500)] + ["Done."])
tutor.playground(tutor.tool_agent(model, [refund], ask_first=[refund]), tutor.Chat().say("Cold"))'''

DISCONNECTED = "needs a running kernel. Run this cell again"


@pytest.fixture(scope="module")
def lab(browser, tmp_path_factory):
    """The open notebook, and the event that turns the delay on."""
    expect.set_options(timeout=30_000)
    directory = tmp_path_factory.mktemp("widgets")
    write_notebook(directory / "widgets.ipynb", CHAT_CELL, PLAYGROUND_CELL, APPROVAL_CELL)
    with (
        serve(directory, env={"TUTOR_HEADLESS": ""}) as server,
        add_latency(urlsplit(server.url).port, 0.3) as (port, is_delayed),
        browser.new_context(viewport={"width": 1280, "height": 900}) as context,
    ):
        proxied_server = replace(server, url=f"http://127.0.0.1:{port}/")
        notebook = proxied_server.open(context.new_page(), "widgets.ipynb")
        notebook.run_all()
        yield notebook, is_delayed


def get_sources(notebook):
    return [cell["source"] for cell in notebook.cells()]


def get_button(widget, name):
    return widget.get_by_role("button", name=name, exact=True).first


def test_chat_keeps_drafts_and_keys_to_itself(lab):
    notebook, is_delayed = lab
    keyboard, chat = notebook.page.keyboard, notebook.cell(0).locator(".tutor-chat")
    text_box, replies = chat.get_by_label("You"), chat.locator(".caller span")
    expect(chat.locator(".line span")).to_have_text(["What is your order number?"])
    is_delayed.set()
    sources = get_sources(notebook)

    text_box.click()
    keyboard.type("half a rep")
    chat.locator(".diagram").click()
    keyboard.type("xdda")  # JupyterLab's shortcuts for cutting, deleting and adding a cell
    text_box.click()
    keyboard.type("ly\n<b>$5 or $6</b>\nΩ 🍕\n", delay=15)
    keyboard.type("a draft", delay=60)  # while the replies arrive
    expect(replies).to_have_text(["half a reply", "<b>$5 or $6</b>", "Ω 🍕"])
    expect(text_box).to_have_value("a draft")
    get_button(chat, "Send").dblclick()
    keyboard.type("42\n")
    expect(chat.locator(".turn")).to_contain_text("the call has ended")
    expect(replies).to_have_count(5)

    get_button(chat, "New call").dblclick()
    keyboard.type("excuse me\n")
    expect(replies).to_have_text(["excuse me"])
    expect(chat.locator(".misses")).to_have_text("1 of 6")
    assert get_sources(notebook) == sources


def test_playground_steps_resumes_and_forks(lab):
    notebook, is_delayed = lab
    is_delayed.set()
    keyboard, widget = notebook.page.keyboard, notebook.cell(1).locator(".tutor-playground")
    player, status = widget.locator(".tutor-player"), widget.locator(".panel > p")

    widget.get_by_label("Max loop count").fill("lots")
    get_button(widget, "Run").click()
    expect(status).to_contain_text("“Max loop count” needs a whole number")

    widget.get_by_label("Max loop count").fill("3")
    widget.get_by_label("Loop back to").select_option("greet")
    get_button(widget, "Step").dblclick()
    expect(status).to_contain_text("Paused after 1 step.")

    widget.get_by_role("checkbox", name="pay").check()
    get_button(widget, "Resume").dblclick()
    expect(status).to_contain_text("Paused after 9 steps. Next: pay.")

    widget.get_by_label("customer", exact=True).select_text()
    keyboard.type("<b>Rome</b>\n")
    get_button(widget, "Resume").dblclick()
    expect(widget.locator(".panel > pre")).to_have_text("Paying '<b>Rome</b>'")

    widget.get_by_label("Go back to").select_option("step 8: call")
    expect(player).to_have_attribute("data-step", "8")
    widget.get_by_label("calls", exact=True).fill("41")
    get_button(widget, "Fork").click()
    expect(player).to_have_attribute("data-step", "9")
    expect(widget.get_by_label("calls", exact=True)).to_have_value("41")


def test_a_double_click_approves_one_refund_with_and_without_latency(lab):
    notebook, is_delayed = lab
    widget, mouse = notebook.cell(2).locator(".tutor-playground"), notebook.page.mouse
    status, output = widget.locator(".panel > p"), widget.locator(".panel > pre")
    sources = get_sources(notebook)
    is_delayed.set()
    get_button(widget, "Run").dblclick()
    expect(status).to_contain_text("refund(euros=5)")
    get_button(widget, "Approve").dblclick()
    expect(status).to_contain_text("refund(euros=50)")
    expect(output).to_have_text("Refunded 5")

    is_delayed.clear()
    get_button(widget, "Approve").click()
    expect(status).to_contain_text("refund(euros=500)")
    get_button(widget, "Approve").hover()
    mouse.down(click_count=2)  # the second half of a double click, after the kernel's reply
    mouse.up(click_count=2)
    get_button(widget, "Refuse").click()
    expect(status).to_contain_text("Finished")
    expect(output).to_be_hidden()
    notebook.page.keyboard.type("xdda")  # the focused button is gone
    assert get_sources(notebook) == sources


def test_without_its_kernel_a_widget_says_to_run_the_cell_again(lab):
    notebook, is_delayed = lab
    is_delayed.clear()
    page = notebook.page
    expect(notebook.cell(0).get_by_text(DISCONNECTED)).to_be_hidden()
    notebook.save()
    page.evaluate("window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")
    for is_reloaded in False, True:
        if is_reloaded:
            page.reload()
            page.locator(".jp-Notebook .jp-Cell").first.wait_for()
        for index in 1, 0:
            output = notebook.cell(index).locator(".jp-OutputArea")
            expect(output.get_by_text(DISCONNECTED)).to_be_visible()
            expect(output.locator(".jp-OutputArea-child:visible")).to_have_count(1)
    notebook.run(0)
    expect(notebook.cell(0).locator(".tutor-chat")).to_be_visible()
    expect(notebook.cell(0).get_by_text(DISCONNECTED)).to_be_hidden()
