import itertools
import json
import os
import re
import signal

import cv2
import numpy as np
import pytest

from shepherd_ros.benchmarks.fixtures.stand_in_run import StandInRun
from shepherd_ros.messages.flock import decode_sensed

SMALL = "sensors=positions", "flock.count=8", "flock.starts=[{centre: [80, 50], radius: 4}]"
TITLE = "<img src=x onerror=alert(1)>"


def link_in(text):
    found = re.search(r"Open (http\S+)", text)
    return found and found[1]


def places(page):
    """Of the map's frame and of every control, however the page is scrolled."""
    return page.evaluate(
        """[...document.querySelectorAll("#frame, button, select, input")]
            .map((it) => [it.offsetLeft, it.offsetTop, it.offsetWidth, it.offsetHeight])"""
    )


def sketch(page):
    return json.loads(page.locator("#map").get_attribute("data-sketch"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


@pytest.fixture
def console(launch, visit):
    def opened(speed, *settings, options=()):
        settings = (f"--set={each}" for each in (*SMALL, *settings))
        graph = launch(*options, "--console", "--port=0", f"--speed={speed}", *settings)
        page = visit(graph.until(lambda: link_in(graph.log.read_text())))
        page.get_by_text("Estimated:").wait_for()
        return graph, page

    return opened


@pytest.mark.long
def test_the_flock_arrives_at_a_goal_that_is_tapped(console, pixel, tmp_path):
    from rclpy.qos import qos_profile_sensor_data
    from sensor_msgs.msg import PointCloud2

    cv2.imwrite(str(red := tmp_path / "red.png"), np.full((32, 32, 3), (0, 0, 255), np.uint8))
    imagery = f"imagery={{file: {red}, metres_per_pixel: 1}}"
    graph, page = console(6, f"description='{TITLE}'", imagery)
    assert TITLE in page.locator("#title").inner_text()
    page.mouse.click(*pixel(page, 75, 20))
    page.get_by_role("button", name="Drive them there").click()
    page.locator("#home-name", has_text="At the goal").wait_for()
    page.locator("#ending", has_text="The flock has arrived: 8").wait_for()
    shown = cv2.imdecode(np.frombuffer(page.locator("#map").screenshot(), np.uint8), 1)
    assert np.median(shown, axis=(0, 1)) == pytest.approx([0, 0, 255], abs=9)
    sensed = graph.listen(PointCloud2, "/dog/positions", qos_profile_sensor_data)
    animals = decode_sensed(graph.until(lambda: sensed)[0]).positions
    assert len(animals) > 4 and np.hypot(*(animals - (75, 20)).T).max() < 11


def test_the_e_stop_zeroes_the_command_until_it_is_released(console):
    from geometry_msgs.msg import Twist

    def speed(command):
        return abs(command.linear.x) + abs(command.linear.y) + abs(command.angular.z)

    graph, page = console(2)
    laid_out = places(page)
    page.get_by_role("button", name="Come by").click()
    page.get_by_text("going round them clockwise").wait_for()
    commands = graph.listen(Twist, "/dog/cmd_vel")
    graph.until(lambda: commands and speed(commands[-1]) > 0.5)

    page.get_by_role("button", name="E-STOP").click()
    page.get_by_text("stopped: e-stop").wait_for()
    graph.until(lambda: not speed(commands[-1]))
    page.get_by_role("button", name="Walk up").click()
    commands.clear()
    graph.until(lambda: len(commands) > 40)
    assert not any(map(speed, commands))

    release = page.get_by_role("button", name="Release").bounding_box()
    for _ in range(2):
        page.mouse.click(release["x"] + 20, release["y"] + 20)
        page.wait_for_timeout(400)
    page.locator("#pause[aria-pressed=true]").wait_for()
    commands.clear()
    graph.until(lambda: len(commands) > 20)
    assert not any(map(speed, commands)) and places(page) == laid_out
    page.get_by_role("button", name="Start").click()
    page.locator("#start[aria-pressed=true]").wait_for()
    graph.until(lambda: speed(commands[-1]))

    # One that is pressed with the link down says so, and is given when the link is back.
    os.kill(server := graph.child("console"), signal.SIGSTOP)
    try:
        page.get_by_text("Connection lost").wait_for()
        page.keyboard.press("Escape")
        page.get_by_text("THE E-STOP HAS NOT GOT THROUGH").wait_for()
        assert places(page) == laid_out
    finally:
        os.kill(server, signal.SIGCONT)
    page.get_by_text("stopped: e-stop").wait_for()
    page.locator("#link").wait_for(state="hidden")


@pytest.mark.long
@pytest.mark.alone
def test_orders_are_answered_mended_and_recorded_and_the_ending_is_told(console, pixel, tmp_path):
    from shepherd_ros.analysis.replay import Replay, recorded_scenario
    from shepherd_ros.bags.reader import Bag

    def tap(*points):
        for point in points:
            page.mouse.click(*pixel(page, *point))

    graph, page = console(3, options=("--record", f"--out={tmp_path / 'run'}"))
    laid_out = places(page)
    press(page, "Lie down")
    page.locator(".doing", has_text="lying down").wait_for()

    tap((75, 20), (151.5, 50), (100, 20))
    press(page, "Drive them there")
    page.get_by_text("point 2 is outside the paddock").wait_for()
    assert sketch(page) == {"points": 3, "bad": 1} and places(page) == laid_out
    press(page, "Undo")
    assert sketch(page) == {"points": 2}

    press(page, "Draw a no-go zone")
    tap((10, 40), (35, 60), (35, 40), (10, 60))
    press(page, "Keep robots out")
    page.get_by_text("crosses itself at corner 4").wait_for()
    assert sketch(page) == {"points": 4, "bad": 3}
    press(page, "Cancel")
    zones = [((10, 40), (35, 40), (35, 60), (10, 60)), ((130, 80), (140, 80), (140, 90))]
    for number, corners in enumerate(zones, 1):
        press(page, "Draw a no-go zone")
        tap(*corners)
        press(page, "Keep robots out")
        page.locator("#zones", has_text=f"zone {number}").wait_for()
    page.locator("#warning", has_text="zone 1 covers the goal").wait_for()
    assert "needs attention" in page.locator(".health").inner_text()
    page.get_by_role("button", name="Remove", exact=True).dblclick()
    press(page, "Remove zone 1")
    page.locator("#warning").wait_for(state="hidden")
    assert page.locator("#zones option").count() == 1

    press(page, "Hold")
    page.get_by_text("Every robot will move off").wait_for()
    assert "lying down" in page.locator(".doing").text_content()
    press(page, "Set them off")
    page.locator("[data-task=hold][aria-pressed=true]").wait_for()

    os.kill(server := graph.child("console"), signal.SIGSTOP)
    try:
        press(page, "Pause")
        page.get_by_text("PAUSE HAS NOT GOT THROUGH").wait_for()
        tap((75, 20))
        press(page, "Drive them there")
        page.get_by_text("that was not sent").or_(page.get_by_text("link was lost")).wait_for()
    finally:
        os.kill(server, signal.SIGCONT)
    page.locator("#pause[aria-pressed=true]").wait_for()
    page.wait_for_timeout(1000)
    assert sketch(page) == {"points": 1}

    press(page, "Back to the plan")
    press(page, "Start")
    page.locator("#ending", has_text="By the simulator: Done: 8 of 8").wait_for()
    page.locator("#ending", has_text="The job is finished: 8").wait_for()
    assert page.locator("#missing").inner_text() == "0" and "Done: 8 of 8" in graph.log.read_text()

    page.close()
    graph.process.send_signal(signal.SIGINT)
    graph.result()
    header, scenario = recorded_scenario(bag := Bag(tmp_path / "run" / "bag"), ())
    steps = list(Replay(bag, scenario, header.scenario).steps())
    for words in ("lying down", "paused"):
        these = [step for step in steps if words in step.was]
        assert np.mean([words in step.now for step in these]) > 0.8


@pytest.mark.long
@pytest.mark.alone
def test_a_team_is_commanded_from_a_small_phone_until_the_time_runs_out(console):
    graph, page = console(1, "time_limit=30", options=("trio",))
    page.set_viewport_size({"width": 320, "height": 568})
    page.locator("#whistled").select_option(index=1)
    press(page, "Lie down")
    page.locator(".robot:nth-child(2) .doing", has_text="lying down").wait_for()
    boxes = [
        page.locator(f"#{name}").bounding_box() for name in ("map", "estop", "world", "clear_estop")
    ]
    assert all(b["x"] >= 0 <= b["y"] and b["x"] + b["width"] <= 320 for b in boxes)
    assert boxes[0]["height"] > 150 and boxes[2]["y"] + boxes[2]["height"] <= boxes[3]["y"]
    labels = json.loads(page.locator("#map").get_attribute("data-labels"))
    assert len(labels) >= 4
    for a, b in itertools.combinations(labels, 2):
        assert abs(a["x"] - b["x"]) > a["half"] + b["half"] or abs(a["line"] - b["line"]) >= 14

    def scale():
        return json.loads(page.locator("#map").get_attribute("data-view"))[2]

    if page.context.browser.browser_type.name == "chromium":  # no other can be given two fingers
        before, screen, y = scale(), page.context.new_cdp_session(page), boxes[0]["y"] + 100
        for kind, half in (("Start", 20), ("Move", 40), ("Move", 60), ("End", 0)):
            fingers = [{"x": 150 + side * half, "y": y, "id": side + 1} for side in (-1, 1) if half]
            screen.send(
                "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": fingers}
            )
        graph.until(lambda: scale() == pytest.approx(3 * before, rel=0.05))
    page.locator("#ending", has_text="The time ran out").wait_for()
    assert sketch(page) == {"points": 0}
    assert "Not done" in graph.log.read_text()


@pytest.mark.long
def test_a_move_is_called_one_and_its_paddocks_and_hazards_are_named(console):
    _, page = console(1, "robots.0.start=[95, 45]", options=("wire",))
    assert page.locator("[data-task][aria-pressed=true]").inner_text() == "Move"
    assert page.locator("#home-name").inner_text() == "In river flat"
    names = {each["text"] for each in json.loads(page.locator("#map").get_attribute("data-labels"))}
    assert {"top field", "river flat", "dam (water)"} <= names


@pytest.mark.long
def test_a_real_robot_stops_when_the_page_is_closed(visit, tmp_path):
    pytest.importorskip("rclpy")
    with StandInRun("twist", tmp_path) as rehearsal:
        rehearsal.switch_on()
        rehearsal.launch("--console", "--port=0")
        rehearsal.until(lambda truth: link_in(rehearsal.output))
        page = visit(link_in(rehearsal.output))
        page.get_by_text("Real robots").wait_for()
        rehearsal.until(lambda truth: truth["said"].get("dog/adapter") == "")
        start = page.get_by_role("button", name="Start")
        rehearsal.until(lambda truth: start.click() or rehearsal.wait(1)["speed"] > 0.3)
        page.close()
        truth = rehearsal.until(lambda truth: "heartbeat" in truth["doing"] and not truth["speed"])
        assert truth["doing"].startswith("stopped")
