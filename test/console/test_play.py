import json
import re
import signal
from pathlib import Path

import numpy as np
import pytest

from shepherd_ros.console.arcade import Arcade
from shepherd_ros.console.game import Game, Setup
from shepherd_ros.console.scores import Score, Scores

pytestmark = pytest.mark.xdist_group("play")
PEN, MOUTH = 18 + 40j, 25 + 40j


def as_a_person_would(animals, dog):
    """Where to point: behind the hindmost, by way of a wide circle."""
    loose = animals[(abs(animals.real - PEN.real) > 6) | (abs(animals.imag - PEN.imag) > 7)]
    if not len(loose):
        return dog
    middle, stray = loose.mean(), loose[abs(loose - loose.mean()).argmax()]
    lined_up = middle.real > MOUTH.real - 2 and abs(middle.imag - 40) < 2 + (middle.real - 25) / 2
    aim = PEN if lined_up else MOUTH + 10
    target, aim = (stray, middle) if abs(stray - middle) > 7 else (middle, aim)
    turn, gap = np.angle((target - aim) / (dog - target)), abs(dog - target)
    wanted = 16 if abs(turn) > 0.6 else max(3.0, gap - 1.0)
    return target + (dog - target) / gap * wanted * np.exp(1j * np.clip(turn, -0.5, 0.5))


@pytest.mark.long
def test_sheep_are_penned_by_mouse_and_then_by_the_planner(served, visit, pixel):
    page, now = visit(served.link), {}

    def listen(socket):
        socket.on("framereceived", lambda text: now.update(json.loads(text).get("now", {})))

    page.on("websocket", listen)
    page.reload()
    page.get_by_text("Press Start").wait_for()
    page.get_by_label("Sheep").fill("8")
    page.get_by_label("Seed").fill("3")
    page.get_by_label("Pace").select_option("4")
    page.get_by_role("button", name="Start").click()
    page.get_by_role("button", name="Give up").wait_for()
    while now["state"] == "playing":
        animals = np.array(now["animals"])[:, :2] @ (1, 1j)
        spot = as_a_person_would(animals, complex(*now["dog"][:2]))
        page.mouse.move(*pixel(page, np.clip(spot.real, 1, 109), np.clip(spot.imag, 1, 79)))
        page.wait_for_timeout(50)
    page.get_by_text("Now watch the planner").wait_for()
    assert page.locator("#penned").inner_text() == "8"

    page.get_by_label("Pace").select_option("8")
    page.get_by_role("button", name="Watch the planner").click()
    page.get_by_text("The planner: All 8 penned").wait_for()
    assert page.locator("#compared tr").first.inner_text().count("8 of 8") == 2
    you, planner = Scores(Path(served.history)).latest
    assert (you.player, planner.player) == ("you", "planner") and you.setup == planner.setup


def test_the_page_says_when_its_connection_is_lost_and_recovers(served, visit):
    page, sockets = visit(served.link), []
    page.locator("#link").wait_for(state="hidden")
    page.on("websocket", sockets.append)
    served.process.send_signal(signal.SIGSTOP)
    try:
        page.get_by_text("Connection lost").wait_for()
        assert "old" in page.locator("#map").get_attribute("class")
        page.wait_for_event("websocket")
    finally:
        served.process.send_signal(signal.SIGCONT)
    page.locator("#link").wait_for(state="hidden")
    assert sockets and "old" not in page.locator("#map").get_attribute("class")


def test_a_link_with_no_token_says_so(served, visit):
    page = visit(served.link.partition("?")[0])
    page.get_by_text("token is wrong or missing").wait_for()
    assert not page.locator("#total").inner_text().isdigit()


def test_rushed_sheep_scatter():
    game = Game(Setup(breed="blackface"), "you")
    before = game.picture["animals"][:, :2].std(axis=0).sum()
    for _ in range(300):
        middle = game.picture["animals"][:, :2].mean(axis=0)
        game.steer(1.5 * middle - 0.5 * np.array(game.picture["dog"][:2]))
        game.step()
    assert game.picture["animals"][:, :2].std(axis=0).sum() > 2 * before


def test_a_damaged_history_is_kept_and_added_to(tmp_path):
    (path := tmp_path / "play.jsonl").write_text('{"version": 1, "when"')
    score = Score(when="now", setup=Setup(), **Game(Setup(), "you").score)
    Scores(path).add(score)
    again = Scores(path)
    assert (list(again.latest), again.unreadable) == ([score], 1)
    assert path.read_text().startswith('{"version": 1, "when"\n')


def press(page, name):
    page.get_by_role("button", name=name).click()


def play_briefly(page):
    press(page, "Start")
    page.get_by_role("button", name="Give up").wait_for()
    page.locator("#clock", has_not_text=re.compile("^0:0[012]$")).wait_for()
    press(page, "Give up")
    page.get_by_text("you gave up").wait_for()


def test_only_games_that_were_played_are_kept(served, visit):
    page, history = visit(served.link), Path(served.history)
    page.locator("#link").wait_for(state="hidden")
    page.get_by_label("Pace").select_option("1")
    box = page.get_by_role("button", name="Start").bounding_box()
    page.mouse.move(box["x"] + box["width"] - 10, box["y"] + 10)
    page.mouse.down(), page.mouse.up()
    page.get_by_role("button", name="Give up").wait_for()
    page.mouse.down(click_count=2), page.mouse.up(click_count=2)
    page.wait_for_timeout(400)
    assert page.get_by_role("button", name="Give up").is_visible()
    assert page.evaluate("document.activeElement.id") == "map"
    assert "arrow keys" in page.locator("#hint").inner_text()
    assert page.locator("#limit").text_content() == "Time, of 10:00"
    press(page, "Give up")
    page.get_by_text("you gave up").wait_for()
    before = history.read_text()
    page.get_by_label("Pace").select_option("8")
    press(page, "Watch the planner")
    press(page, "Stop")
    page.get_by_text("you stopped it. This game is not kept").wait_for()
    assert history.read_text() == before
    assert page.get_by_label("Pace").input_value() == "1"


def test_the_form_is_what_is_played(served, visit):
    page = visit(served.link)
    page.locator("#link").wait_for(state="hidden")
    page.get_by_label("Pace").select_option("4")
    page.get_by_label("Breed").select_option("custom")
    page.get_by_label("Cohesion").fill("0.8")
    page.get_by_label("Sheep").fill("7")
    page.get_by_label("Outer fence").uncheck()
    page.get_by_label("Seed").fill("")
    play_briefly(page)
    seed = page.get_by_label("Seed").input_value()
    flock = f"7 custom (0.5, 0.5, 0.8), no fence, seed {seed}"
    assert flock in page.locator("#scores tr").first.inner_text()
    page.reload()
    page.get_by_text("try the same flock").wait_for()
    assert page.get_by_label("Cohesion").input_value() == "0.8"
    page.get_by_label("Sheep").fill("9")
    page.get_by_text("another flock.").wait_for()
    page.get_by_label("Sheep").fill("7")
    press(page, "Watch the planner")
    page.get_by_text("The planner: ").wait_for()
    assert page.locator("#flock").inner_text() == flock
    press(page, "Stop")
    page.get_by_role("button", name="Start").wait_for()


def test_held_keys_keep_the_target_in_the_field(served, visit):
    page, steered = visit(served.link), []
    page.on(
        "websocket", lambda it: it.on("framesent", lambda text: steered.append(json.loads(text)))
    )
    page.reload()
    page.locator("#link").wait_for(state="hidden")
    press(page, "Start")
    page.get_by_role("button", name="Give up").wait_for()
    for _ in range(40):
        page.keyboard.press("Shift+ArrowUp")
    page.wait_for_timeout(300)
    press(page, "Give up")
    page.get_by_role("button", name="Start").wait_for()
    assert max(each["to"][1] for each in steered if "to" in each) == 79


def test_a_game_says_why_it_ended_and_one_not_begun_is_not_lost():
    game = Game(Setup(count=1), "you")
    while not game.over:
        game.step()
    assert (game.ending, game.counts) == ("the time ran out", True)
    game = Game(Setup(), "you")
    game.quit()
    assert game.over and not game.counts


def test_a_failed_save_is_tried_again_and_its_warning_clears(tmp_path):
    arcade = Arcade(Scores(path := tmp_path / "play.jsonl"))

    def notice_after_a_game():
        arcade.obey("start", {"player": "you", "setup": {}})
        for tick in range(30):
            arcade.attend(True, "")
            arcade.obey("finish", {}) if tick == 29 else None
            now = json.loads(arcade.tick(True)["now"])
        return now["notice"]

    path.unlink(), path.mkdir()
    assert "play.jsonl" in notice_after_a_game()
    path.rmdir()
    assert notice_after_a_game() == "" and len(Scores(path).latest) == 2
