from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from nearvoice.processing.options import Options
from nearvoice.study.digit_sessions import DigitRecord, open_digit_session
from nearvoice.study.sessions import SessionServer
from nearvoice.webui.server import Server
from tests.app.page_helpers import assert_accessible
from tests.helpers import run_server
from tests.study.helpers import create_study, read_stored_answers

pytestmark = pytest.mark.browser

CONDITIONS = ("clipped", "noisy")
# Every sound ends after 10 ms, and logs that it has.
SHORTEN_PLAYBACK = """{
  const { start } = AudioBufferSourceNode.prototype;
  AudioBufferSourceNode.prototype.start = function () {
    this.addEventListener("ended", () => console.log("ended"));
    start.call(this, 0, 0, 0.01);
  };
}"""
# Every sound loops until the test calls `endPlayback()`, which returns once all have ended.
HOLD_PLAYBACK = """{
  const { start } = AudioBufferSourceNode.prototype;
  const sources = [];
  AudioBufferSourceNode.prototype.start = function () {
    this.loop = true;
    sources.push(this);
    start.call(this);
  };
  const stop = (source) => new Promise((resolve) => {
    source.addEventListener("ended", () => setTimeout(resolve));
    source.stop();
  });
  window.endPlayback = () => Promise.all(sources.splice(0).map(stop));
}"""


def serve_study(study):
    sessions = SessionServer(study)
    return run_server(Server(sessions.get, sessions.post))


@contextmanager
def serve_digits(listener, port=0):
    with (
        open_digit_session(Path("digits"), listener, Options()) as session,
        run_server(Server(session.get, session.post, port=port)) as url,
    ):
        yield url


def get_button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def expect_text(page, text):
    expect(page.get_by_text(text)).to_be_visible()


def sign_in(page, name):
    page.get_by_label("Your name").fill(name)
    get_button(page, "Begin").click()


def answer_pair(page):
    """Needs SHORTEN_PLAYBACK."""
    expect(get_button(page, "B sounds best")).to_be_disabled()
    for name in ("Hear A", "Hear B"):
        with page.expect_console_message(lambda message: message.text == "ended"):
            get_button(page, name).click()
    get_button(page, "B sounds best").click()


def type_digits(page, digits):
    for key in (*digits, "OK"):
        get_button(page, key).click()


def test_page_is_blind_and_resumes_after_confirmation(page, speech):
    study = create_study(speech, CONDITIONS)
    page.add_init_script(SHORTEN_PLAYBACK)
    exposed = []
    page.on("response", lambda response: exposed.append(response.url))
    with serve_study(study) as url:
        page.goto(url)
        with page.expect_response("**/sign-in") as response:
            sign_in(page, "=Ann")
        exposed.append(response.value.text())
        answer_pair(page)
        expect_text(page, "Pair 2 of 2")
        expect_text(page, "Answering as =Ann")
        assert_accessible(page)
    with serve_study(study) as url:
        page.goto(url)
        sign_in(page, "=ann")
        expect_text(page, "=Ann has answered 1 of 2.")
        get_button(page, "Yes, go on").click()
        answer_pair(page)
        expect_text(page, "2 of 2 answers are stored for =Ann. That was all.")
        get_button(page, "Next listener").click()
        expect(page.get_by_label("Your name")).to_have_value("")
        expect(page.get_by_label("Your group")).to_be_hidden()
    assert study.get_answers_path("=Ann").read_text().count("\n'=Ann,") == 2
    assert not any(word in text for text in exposed for word in (*CONDITIONS, ".flac"))


def test_two_listeners_at_one_browser_keep_their_names_and_groups(page, speech):
    study = create_study(speech, CONDITIONS, groups=["NH", "<b>HI"])
    page.add_init_script(SHORTEN_PLAYBACK)
    page.clock.install()
    with serve_study(study) as url:
        page.goto(url)
        group_list = page.get_by_role("combobox", name="Your group")
        group_list.select_option("NH")
        assert_accessible(page)
        sign_in(page, "Ann")
        answer_pair(page)
        expect_text(page, "Pair 2 of 2")
        page.clock.fast_forward("03:00")
        expect_text(page, "Are you Ann?")
        get_button(page, "No, I am somebody else").click()
        expect(page.locator("select:invalid")).to_be_visible()  # Ann's group is not preselected
        group_list.select_option("<b>HI")
        sign_in(page, "Bo")
        expect_text(page, "Pair 1 of 2")
        answer_pair(page)
        expect_text(page, "Pair 2 of 2")
        get_button(page, "Stop for now").click()
        expect_text(page, "1 of 2 answers are stored for Bo.")
    stored = read_stored_answers(study)[["listener", "group"]]
    assert stored.to_numpy().tolist() == [["Ann", "NH"], ["Bo", "<b>HI"]]


@pytest.mark.parametrize(
    ("task", "play_buttons", "answer_button"),
    [("ratings", ["Play"], "5 Excellent"), ("pairs", ["Hear A", "Hear B"], "A sounds best")],
)
def test_answer_needs_every_stimulus_played_to_its_end(
    page, speech, task, play_buttons, answer_button
):
    page.add_init_script(HOLD_PLAYBACK)
    with serve_study(create_study(speech, CONDITIONS, task=task)) as url:
        page.goto(url)
        sign_in(page, "Ann")
        for name in play_buttons:
            get_button(page, name).click()
        expect(get_button(page, play_buttons[-1])).to_have_attribute("aria-pressed", "true")
        assert get_button(page, answer_button).is_disabled()
        page.evaluate("endPlayback()")
        if task == "pairs":  # B interrupted A
            assert get_button(page, answer_button).is_disabled()
            get_button(page, "Hear A").click()
            page.evaluate("endPlayback()")
        expect(get_button(page, answer_button)).to_be_enabled()


def test_digits_page_does_not_continue_as_next_listener(page):
    page.add_init_script(SHORTEN_PLAYBACK)
    with serve_digits("<b>Ada") as url:
        page.goto(url)
        expect_text(page, "This test is for <b>Ada")
        get_button(page, "Begin").click()
        type_digits(page, "472")
        expect_text(page, "Digits 2 of 30")
        expect(get_button(page, "1")).to_be_enabled()
        assert_accessible(page)
    with serve_digits("Bo", urlsplit(url).port):
        type_digits(page, "111")
        expect_text(page, "This page is from an earlier test")
        with page.expect_response("**/next") as response:
            get_button(page, "Begin").click()
        assert not response.value.ok
        page.reload()
        expect_text(page, "This test is for Bo")
    [record] = DigitRecord.read_all(Path("digits"))
    assert (record.listener, [trial.typed for trial in record.result.trials]) == ("<b>Ada", ["472"])
