"""The worklet counts dropouts, which the phone check reports."""

import pytest

from tests.app.page_helpers import start_example
from tests.helpers import wait_until

pytestmark = pytest.mark.browser

STALL_AUDIO_THREAD = b"for (const end = Date.now() + 300; Date.now() < end; );"


def test_stall_of_the_audio_thread_counts_as_a_dropout(app, files):
    def get_dropout_count():
        return app.evaluate("engine.node.meters()")["dropoutCount"]

    start_example(app)
    wait_until(lambda: app.evaluate("engine.context.currentTime > 3"))
    initial_count = get_dropout_count()
    files["stall.js"] = STALL_AUDIO_THREAD
    app.evaluate("engine.context.audioWorklet.addModule('stall.js')")
    wait_until(lambda: get_dropout_count() > initial_count, 20)
