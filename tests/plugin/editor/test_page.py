"""The editor in real Chromium, used with the mouse and the keyboard. One page serves all tests."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image

import looks
import videos
from browser import chromium
from editing import clip_editor, running, served
from firefox import firefox
from psychopy_gazegraph.editor.replay import replay_server
from psychopy_gazegraph.monitor.address import Address

pytestmark = pytest.mark.slow


class User:
    """Places are image pixels."""

    def __init__(self, page):
        self.page = page

    def open(self, url):
        self.page.goto(url)
        self.page.wait_for_selector("#stage[data-visible]")
        return self.wait()

    def wait(self):
        self.page.wait_for_function("() => document.body.getAttribute('aria-busy') === 'false'")
        return self

    def at(self, x, y):
        self.wait()
        x0, y0, x1, _ = map(float, self.page.get_attribute("#stage", "data-visible").split(","))
        stage = self.page.locator("#stage").bounding_box()
        scale = stage["width"] / (x1 - x0)
        return stage["x"] + (x - x0) * scale, stage["y"] + (y - y0) * scale

    def drag(self, start, end, release=True):
        start, end, mouse = self.at(*start), self.at(*end), self.page.mouse
        mouse.move(*start)
        mouse.down()
        mouse.move(*end, steps=2)
        if release:
            mouse.up()
        return self.wait()

    def click(self, *places):
        for place in places:
            if isinstance(place, str):
                self.page.click(place)
            else:
                self.page.mouse.click(*self.at(*place))
            self.wait()
        return self

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.wait()
        return self

    def type(self, field, text):
        self.page.fill(field, text)
        return self.press("Enter")

    def listed(self, part=".dwell"):
        names, values = (
            self.page.locator(f"#rois {own}").all_inner_texts() for own in (".name", part)
        )
        return dict(zip(names, values, strict=True))

    def dwell_ms(self):
        return sum(int(text[:-3]) for text in self.listed().values())

    def sees(self, selector, text):
        self.page.locator(selector, has_text=text).wait_for()
        return self.wait()

    def fits(self):
        return self.page.evaluate(
            """() => [document.documentElement, document.querySelector("aside")].every(
                (e) => e.scrollHeight <= e.clientHeight && e.scrollWidth <= e.clientWidth)"""
        )


@pytest.fixture(scope="module")
def page():
    with chromium() as browser:
        page = browser.new_context(viewport={"width": 1366, "height": 768}).new_page()
        page.set_default_timeout(60_000)
        yield page


@pytest.fixture
def anyone(page, monkeypatch, tmp_path_factory):
    looks.without_the_model(monkeypatch, tmp_path_factory.mktemp("cache"))
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    yield User(page)
    assert not errors


@pytest.fixture
def user(anyone, editor):
    with served(editor) as url:
        yield anyone.open(url)


def rows(file):
    return file.read_text(encoding="utf-8").splitlines()[1:]


def test_rois_drawn_with_the_mouse_give_the_dwell_worked_out_by_hand(user, study, file):
    user.click("[value=rectangle]").drag((300, 300), (100, 100)).type("#name", "<b>cup")
    # The ellipse leaves out (510, 310), and the triangle (280, 420), though their boxes hold them.
    user.press("e").drag((500, 300), (700, 500))
    user.press("p").click((100, 400), (300, 550), (100, 550), (100, 400))
    assert user.listed() == {"<b>cup": "300 ms", "roi_1": "300 ms", "roi_2": "150 ms"}
    assert user.listed(".range")["<b>cup"] == "±0.5°: 200 to 350 ms"
    user.press("g").click((400, 50)).type("#rows", "1").type("#columns", "2")
    assert user.listed(".range")["roi_3"] == "350 to 540 ms a cell"
    assert rows(file) == [
        "a.png,<b>cup,rectangle,100,100,200,200,,,",
        "a.png,roi_1,ellipse,500,300,200,200,,,",
        "a.png,roi_2,polygon,,,,,100 400; 300 550; 100 550,,",
        "a.png,roi_3,grid,0,0,800,600,,1,2",
    ]
    rois = study[0].with_rois(file).rois
    assert rois[rois.kind == "defined"].dwell_ms.tolist() == [600, 600, 300, 1080, 700]
    assert user.fits()

    user.press("b")
    assert set(user.listed().values()) == {""}
    user.page.reload()
    user.sees("#subtitle", "gaze is hidden").press("Control+z", "Control+z", "Control+z")
    assert len(rows(file)) == 3
    assert user.press("Control+y", "b").listed()["roi_3"] == "890 ms"


def test_moving_resizing_zooming_and_the_keyboard(user, file):
    user.press("r").drag((100, 100), (300, 300))
    user.drag((200, 150), (600, 350), release=False).sees("#rois .dwell", "350 ms")
    assert rows(file) == ["a.png,roi_1,rectangle,100,100,200,200"]
    user.page.mouse.up()
    user.wait().press("+", "+").drag((500, 300), (520, 320))
    assert (user.listed(), rows(file)) == (
        {"roi_1": "300 ms"},
        ["a.png,roi_1,rectangle,520,320,180,180"],
    )
    user.press("0", "Shift+ArrowLeft", "ArrowUp", "Alt+ArrowRight").click("#grow")
    assert rows(file) == ["a.png,roi_1,rectangle,490,299,221,220"]

    user.press("s").drag((550, 250), (551, 550))
    assert user.listed() == {"roi_1": "50 ms", "roi_2": "300 ms"}
    assert user.press("m").listed() == {"roi_1": "350 ms"}
    user.page.mouse.dblclick(*user.at(550, 299))
    user.wait().drag((550, 299), (550, 100))
    assert set(rows(file)[0].split(",")[-1].split("; ")) > {"490 299", "711 299", "711 519"}
    assert user.page.input_value("#top") in ("99", "100", "101")

    user.press("c").click("#copy-all", "[value=ticked]").press("PageDown", "n", "Delete")
    assert user.page.inner_text("#title") == "b2.png"
    assert [row.split(",")[0] for row in rows(file)] == ["a.png", "b10.png"]


def test_discovered_rois_are_accepted_by_a_click(user, file):
    user.click("#sources [value=gaze]").sees("#hint", "dashed").click((150, 500))
    assert (list(user.listed().values()), user.fits()) == (["150 ms"], True)
    user.click("#accept-everywhere").sees("#message", "1 had none")
    assert user.dwell_ms() == 890
    assert rows(file)[-1].startswith("b2.png,roi_1,polygon")


def test_a_second_tab_and_the_file_keep_up(user, file):
    user.press("r", "Enter")
    with user.page.context.new_page() as page:
        User(page).open(user.page.url).press("e", "Enter")
    user.sees("#rois .name", "roi_2")
    file.write_text("image,name,x0,y0,x1,y1\na,typed,100,100,300,300\n")
    user.sees("#overwritten", '"roi_1", "roi_2"').click("#restore")
    assert [row.split(",")[1] for row in rows(file)] == ["typed", "roi_1", "roi_2"]


def test_replay_reaches_the_editor_and_then_has_the_new_rois(anyone, study, file):
    file.write_text("image,name,x0,y0,x1,y1\na,cup,100,100,300,300\n")
    read, address = replace(study[1], rois=file), Address.claim("127.0.0.1", 0)
    with replay_server(study[0].with_rois(file), read, address) as server, running(server) as url:
        anyone.page.goto(url)
        anyone.page.click("#edit[href]")
        anyone.sees("#rois .dwell", "300 ms").press("n").type("#name", "mug").page.click("#back")
        anyone.page.wait_for_selector("[data-roi=mug]")


def test_keyframes_on_a_clip_give_the_dwell_worked_out_by_hand(anyone, tmp_path, file):
    clip = videos.write_numbered(tmp_path / "bars.mp4")
    editor, _ = clip_editor(file, clip, [(0, 2400, 90, 70)])
    with served(editor) as url:
        user = anyone.open(url).press("r").drag((10, 60), (50, 80))
        user.page.fill("#scrub", "2")
        user.sees("#clock", "2.00 s · frame 50").drag((30, 70), (130, 70))
        # At 50 pixels a second, its 40 pixels pass x = 90 from 0.8 to 1.6 s.
        assert user.listed(".range")["roi_1"].endswith(" to 1,000 ms")
        assert (user.dwell_ms(), user.fits()) == (pytest.approx(800, abs=1), True)
        user.page.fill("#scrub", "0.96")
        user.sees("#clock", "frame 24").press(".").sees("#clock", "frame 25").click("#end_s")
        assert (user.page.input_value("#left"), user.dwell_ms()) == (
            "60",
            pytest.approx(200, abs=1),
        )
        assert rows(file) == [
            "bars.mp4,roi_1,rectangle,10,60,40,20,0,1",
            "bars.mp4,roi_1,rectangle,110,60,40,20,2,1",
        ]
        shown = Image.open(io.BytesIO(user.page.locator("#ground").screenshot())).convert("RGB")
        (left, top), (right, bottom) = user.at(0, 0), user.at(160, 96)
        stage = user.page.locator("#stage").bounding_box()
        box = np.subtract((left, top, right, bottom), (stage["x"], stage["y"]) * 2)
        frame = shown.crop(tuple(box))
        assert videos.number_on(np.array(frame)) == 25
        user.click("#end_s", ".lane button[value='2']").sees("#clock", "frame 50")
        assert user.click("#remove-key").listed() == {"roi_1": "0 ms"}


def test_the_main_path_runs_in_firefox(editor, file, tmp_path):
    def settled(expression="true"):
        tab.wait(f"document.body.getAttribute('aria-busy') === 'false' && {expression}")

    def pointer(x, y):
        left, top, width = tab.value("(s => [s.x, s.y, s.width])(stage.getBoundingClientRect())")
        x0, y0, x1, _ = tab.value("stage.dataset.visible.split(',').map(Number)")
        x, y = np.multiply((x - x0, y - y0), width / (x1 - x0)) + np.array((left, top))
        return {"type": "pointerMove", "x": round(x), "y": round(y)}

    def drag(start, end):
        down, up = ({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp"))
        mouse = {
            "type": "pointer",
            "id": "m",
            "actions": [pointer(*start), down, pointer(*end), up],
        }
        tab.tell("input.performActions", actions=[mouse])
        settled()

    with served(editor) as url, firefox(tmp_path) as tab:
        tab.go(url)
        settled("stage.dataset.visible")
        tab.press("r")
        drag((100, 100), (300, 300))
        tab.press("\ue007cup\ue007")  # between two presses of Enter
        settled()
        assert (tab.text("#rois .name"), tab.text("#rois .dwell")) == ("cup", "300 ms")
        drag((200, 150), (600, 350))
        assert tab.text("#rois .dwell") == "350 ms"
        assert tab.value("document.documentElement.scrollHeight") <= 768
    image, name, _, *box = rows(file)[0].split(",")
    assert (image, name) == ("a.png", "cup")
    assert list(map(float, box)) == pytest.approx([500, 300, 200, 200], abs=2)
