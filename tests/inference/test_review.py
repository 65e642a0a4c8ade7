"""The review page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright

import fhgbench
from fhgbench.corpora import manifest
from tests.inference.test_exports import SPEAKERS, PairTracker, write_pair_video

CHROMIUM = shutil.which("chromium")
LABEL = '=1+1, "</script><img src=x>"'


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")
def test_events_are_reviewed_by_keyboard_and_saved_as_a_manifest(tmp_path):
    # Browsers cannot play a transport stream, so the page needs a copy.
    video = write_pair_video(tmp_path / "çekim #1, 50%.mts", codec="libx264", audio_span=(0, 4), audio_codec="ac3")
    speakers = [f"</script>{SPEAKERS[0]}", SPEAKERS[1]]
    events = fhgbench.analyze(video, tmp_path / "out", tracker=PairTracker(), speakers=speakers, review=True)
    with sync_playwright() as playwright:
        page, errors, urls = playwright.chromium.launch(executable_path=CHROMIUM).new_page(), [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: urls.append(request.url))
        page.goto((tmp_path / "out" / f"{video.stem}.review.html").as_uri())
        page.wait_for_function("video.readyState >= 2")
        rows = page.locator("#events tr")
        rows.nth(1).click()
        assert page.evaluate("video.currentTime") == pytest.approx(events.start[0], abs=0.01)
        page.keyboard.press("Space")
        page.wait_for_function(f"video.currentTime > {events.start[0] + 0.1} && video.webkitAudioDecodedByteCount > 0")

        page.keyboard.press("r")
        rows.nth(0).click()
        page.keyboard.press("l")
        page.keyboard.type(LABEL)
        page.keyboard.press("Enter")
        page.reload()
        assert rows.locator("td:nth-child(3)").all_inner_texts() == speakers[::-1]
        assert rows.locator("td:nth-child(4)").all_inner_texts() == [LABEL, "nod"]
        assert rows.locator("td:nth-child(6)").all_inner_texts() == ["accepted", "rejected"]

        def save_manifest():
            with page.expect_download() as download:
                page.keyboard.press("s")
            download.value.save_as(tmp_path / "downloads" / "manifest.csv")
            clips = manifest.load(tmp_path / "downloads" / "manifest.csv").clips
            return sorted((clip.start, clip.end, clip.subject, clip.label, clip.recording.face) for clip in clips)

        relabelled_clip = events.start[1], events.end[1], speakers[1], LABEL, 1
        assert save_manifest() == [relabelled_clip]
        rows.nth(1).click()
        page.keyboard.press("a")
        assert save_manifest() == [relabelled_clip, (events.start[0], events.end[0], speakers[0], "nod", 0)]
    assert not errors and all(url.startswith(("file:", "data:", "blob:")) for url in urls)


def test_a_playable_video_is_linked_and_not_copied(tmp_path):
    video = write_pair_video(tmp_path / "a b.mp4", codec="libx264")
    fhgbench.analyze(video, tmp_path / "out", tracker=PairTracker(), review=True)
    assert 'src="../a%20b.mp4"' in (tmp_path / "out" / "a b.review.html").read_text("utf-8")
    assert not list((tmp_path / "out").glob("*.mp4"))
