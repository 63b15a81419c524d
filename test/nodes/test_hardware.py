"""The graph of a real robot, over real DDS, against stand-ins for the drivers."""

import contextlib
import json
import os
import signal
import subprocess
import sys

import pytest

from shepherd_ros.benchmarks.drivers import rehearse
from shepherd_ros.benchmarks.fixtures.stand_in_run import NODES, PROFILES, StandInRun, available
from shepherd_ros.benchmarks.live import SEARCHING, stop_after_killing
from shepherd_ros.nodes.launch.hardware import describe_robot
from shepherd_ros.perception.detectors.networks.catalogue import model_file
from shepherd_ros.scenario import documents
from shepherd_ros.scenario.loading import load_scenario

rclpy = pytest.importorskip("rclpy")
from geometry_msgs.msg import Twist, TwistStamped
from nav_msgs.msg import Odometry
from rclpy.executors import SingleThreadedExecutor
from rclpy.qos import DurabilityPolicy, QoSProfile, qos_profile_sensor_data
from sensor_msgs.msg import (
    BatteryState,
    CameraInfo,
    CompressedImage,
    Joy,
    LaserScan,
    NavSatFix,
    PointCloud2,
)

long, alone = pytest.mark.long, pytest.mark.alone


def need(profile):
    if not available(profile):
        pytest.skip(f"needs {PROFILES[profile]}: make install-driver-messages")


@pytest.fixture
def rehearsal(tmp_path):
    with contextlib.ExitStack() as stack:

        def begin(profile, *settings):
            need(profile)
            return stack.enter_context(StandInRun(profile, tmp_path, settings))

        yield begin
    assert not any("Traceback" in log.read_text() for log in tmp_path.glob("output"))


@pytest.fixture
def bystander():
    """Another node in a rehearsal's domain, and a way to spin it."""
    context = rclpy.Context()

    def join(rehearsal, name="bystander"):
        domain = int(rehearsal.environment["ROS_DOMAIN_ID"])
        rclpy.init(args=[], context=context, domain_id=domain)
        node, executor = (
            rclpy.create_node(name, context=context),
            SingleThreadedExecutor(context=context),
        )
        executor.add_node(node)
        return node, executor

    yield join
    context.try_shutdown()


def says(rehearsal, node, words):
    return rehearsal.until(lambda truth: words in truth["said"].get(f"dog/{node}", ""))


def moving(truth):
    return truth["speed"] > 0.4


def still(truth):
    return truth["speed"] < 0.01


def preflight(robot, bystander_executor, *options):
    line = sys.executable, "-m", "shepherd_ros", "check", robot.scenario, "--live", "--json"
    with subprocess.Popen([*line, *options], env=robot.environment, stdout=subprocess.PIPE) as ran:
        while ran.poll() is None:
            bystander_executor.spin_once(timeout_sec=0.02)
        report = json.loads(ran.stdout.read())
    assert ran.returncode == (not report["ok"])
    return "\n".join(report["problems"])


@long
def test_a_session_from_preflight_to_ctrl_c(rehearsal, shepherd, tmp_path):
    robot = rehearsal("twist")
    robot.switch_on()
    robot.launch()
    says(robot, "gate", "not started")
    assert robot.wait(1)["commands"] == 0
    robot.start()
    says(robot, "planner", "driving")

    assert robot.shepherd("stop")["stopped"] == ["dog"]
    assert robot.until(still) and "e-stop is latched" in robot.shepherd("start")["problems"][0]
    os.kill(robot.pids()["gate"], signal.SIGKILL)
    says(robot, "watchdog", "the gate died")
    robot.until(lambda _: "latched" in robot.shepherd("start")["problems"][0])
    assert robot.shepherd("stop", "--clear")["ok"] and still(robot.wait(1))

    robot.start()
    robot.until(moving)
    robot.launcher.send_signal(signal.SIGINT)
    assert robot.launcher.wait(60) == 130 and robot.until(still)
    summary = shepherd("analyze", tmp_path / "run" / "bag", "--json").json
    assert summary["animals"] >= 8 and summary["duration_s"] < 600
    assert {"/dog/scan", "/dog/fix", "/dog/cmd_vel"} < set(summary["topics"])


def test_preflight_says_what_is_wrong_and_how_to_mend_it(rehearsal, bystander):
    robot = rehearsal("twist")
    node, executor = bystander(robot, "teleop")
    node.create_publisher(TwistStamped, "cmd_vel", 1)
    node.create_subscription(TwistStamped, "cmd_vel", lambda _: None, 1)
    node.create_publisher(PointCloud2, "scan", 1)
    fix = NavSatFix(latitude=-34.5, longitude=148.5, position_covariance_type=2)
    fix.position_covariance[0], fix.status.status = 25.0, 0
    said = {
        "odom": Odometry(),  # stamped 0, as by a driver on simulated time
        "fix": fix,
        "battery_state": BatteryState(percentage=0.1),
        "camera/camera_info": CameraInfo(),
    }
    outlets = {
        t: node.create_publisher(type(m), t, qos_profile_sensor_data) for t, m in said.items()
    }

    def publish():
        fix.header.stamp = node.get_clock().now().to_msg()
        for topic, message in said.items():
            outlets[topic].publish(message)

    node.create_timer(0.1, publish)
    problems = preflight(robot, executor, "--set", "safety.run_without_detecting_people=false")
    for words in (
        "cannot detect people",
        "/odom: its stamps are",
        "clocks are mixed",
        "nothing publishes /camera/image_raw/compressed",
        "holds no calibration",
        "/scan has the type sensor_msgs/msg/PointCloud2",
        "the GNSS fix is poor, good to 5.0 m",
        "the battery is low, at 10%",
        "takes the type geometry_msgs/msg/TwistStamped",
        "/teleop also publishes on /cmd_vel",
    ):
        assert words in problems


def test_preflight_finds_the_subtler_faults(rehearsal, bystander, tmp_path):
    profile = documents.shipped("robots")["twist"].read_text()
    setting = "  settings: [{node: bystander, values: {use_take_lease: false}, why: it must}]\n"
    (tmp_path / "mine.yaml").write_text(profile + setting)
    robot = rehearsal("twist", "robots.0.surveyed=true")
    node, executor = bystander(robot)
    node.declare_parameter("use_take_lease", True)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    node.create_subscription(Twist, "cmd_vel", lambda _: None, latched)
    node.create_publisher(BatteryState, "rover/battery_state", 1)
    ours = rclpy.create_node("perception", namespace="dog", context=node.context)
    ours.create_publisher(CompressedImage, "camera/preview", 1)

    def stream(message, topic, period):
        def publish():
            message.header.stamp = node.get_clock().now().to_msg()
            outlet.publish(message)

        outlet = node.create_publisher(type(message), topic, 1)
        node.create_timer(period, publish)

    odometry = Odometry()
    odometry.pose.pose.orientation.w = 1.0
    stream(odometry, "odom", 0.05)
    stream(LaserScan(ranges=[5.0] * 90, range_max=9.0, angle_increment=0.07), "scan", 0.8)
    stream(NavSatFix(), "fix", 0.2)
    options = "--robot", tmp_path / "mine.yaml"
    problems = preflight(robot, executor, *options)
    for words in (
        "the QoS of bystander on /cmd_vel does not match",
        "/scan comes at 1.",
        "if it is /rover/battery_state",
        "set use_take_lease to False on /bystander: it must",
    ):
        assert words in problems
    assert "camera/preview" not in problems


def test_a_lidar_that_goes_blank_is_named(rehearsal, bystander):
    robot = rehearsal("twist")
    node, executor = bystander(robot)
    outlet, heard = node.create_publisher(LaserScan, "scan", 1), []

    def publish():
        heard.append(outlet.get_subscription_count() > 0)
        ranges = [3.0 if sum(heard) < 10 else float("inf")] * 90
        scan = LaserScan(ranges=ranges, range_max=9.0, angle_increment=0.07)
        scan.header.stamp = node.get_clock().now().to_msg()
        outlet.publish(scan)

    node.create_timer(0.1, publish)
    assert "gone blank, just after seeing something 3.0 m away" in preflight(robot, executor)


@pytest.mark.parametrize("users_own", [None, "LARGE_DATA"])
def test_what_stops_the_robot_shares_no_lock_with_a_node_that_may_hang(
    users_own, tmp_path, monkeypatch
):
    monkeypatch.delenv(name := "FASTDDS_BUILTIN_TRANSPORTS", raising=False)
    if users_own:
        monkeypatch.setenv(name, users_own)
    no_network = ["detector=opencv", "safety.run_without_detecting_people=true"]
    scenario = load_scenario("trial", no_network)
    graph = describe_robot(scenario, "twist", tmp_path, None, record=False)
    transports = {n.role: (graph.environment | n.environment).get(name) for n in graph.nodes}
    assert transports["gate"] == transports["watchdog"] == (users_own or "UDPv4")
    assert transports["adapter"] == users_own


def test_with_no_robot_in_reach_it_says_how_it_listens_and_who_did_not_answer(rehearsal):
    robot = rehearsal("twist")
    domain = f"ROS_DOMAIN_ID={robot.environment['ROS_DOMAIN_ID']}"
    problem = robot.shepherd("check", "--live")["problems"][0]
    assert "no driver is in sight" in problem and domain in problem and "rmw_" in problem
    assert robot.shepherd("stop")["silent"] == ["dog"]


@long
def test_a_robot_outside_the_fence_does_not_start_and_in_shadow_it_only_plans(rehearsal, shepherd):
    robot = rehearsal("twist")
    robot.switch_on()
    elsewhere = "paddock.boundary=[[0, 0], [70, 0], [70, 70], [0, 70]]", "robots.0.start=[40, 9]"
    options = [f"--set={setting}" for setting in elsewhere]
    assert "8 m outside the fence" in robot.shepherd("check", "--live", *options)["problems"][0]
    robot.launch("--shadow", "--set", "robots.0.surveyed=true")
    says(robot, "planner", "driving")
    assert robot.wait(3)["commands"] == 0
    robot.close()
    assert shepherd("replay", robot.folder / "run", "--json").json["frames"] > 20


# Other tests here drive these four, though not as far as the pen.
MARKS = dict.fromkeys(("go2", "px4", "twist", "nav2"), (pytest.mark.thorough,)) | {
    "ardupilot": (long, alone)
}


@pytest.mark.parametrize(
    "profile", [pytest.param(name, marks=MARKS.get(name, long)) for name in PROFILES]
)
def test_each_profile_pens_the_flock_through_its_driver(profile, tmp_path):
    need(profile)
    # Half of the way that `bench drivers` goes, since this takes real time.
    nearer = "flock.starts=[{centre: [42, 37], radius: 4}]", "robots.0.start=[62, 28]"
    result = rehearse(profile, tmp_path, nearer)
    assert (result["penned"], result["violations"]) == (12, 0), (tmp_path / "output").read_text()


@long
def test_whichever_node_is_killed_it_stops_and_waits_to_be_started(rehearsal):
    robot = rehearsal("go2", *SEARCHING)  # which never stops by itself, nor for a zero Twist
    robot.switch_on()
    robot.launch()
    for victim in NODES:
        stop_after_killing(robot, victim)
        assert all(still(robot.wait(0.5)) for _ in range(8)), victim
    assert robot.until(lambda _: (robot.folder / "run" / "bag-2").is_dir())

    robot.start()
    robot.until(moving)
    os.kill(gate := robot.pids()["gate"], signal.SIGSTOP)
    try:
        assert says(robot, "watchdog", "hung") and robot.until(still)
    finally:
        os.kill(gate, signal.SIGCONT)
    stop_after_killing(robot, "launcher")


@long
@alone
def test_a_quadcopter_hovers_for_the_handover_and_leaves_the_pilot_in_control(rehearsal):
    robot = rehearsal("px4")
    robot.switch_on()
    robot.launch()
    assert says(robot, "gate", "not started")["mode"] == "POSCTL"
    robot.start()
    assert robot.until(moving)["mode"] == "OFFBOARD"

    os.kill(robot.pids()["gate"], signal.SIGKILL)
    hovering = robot.until(still)
    assert robot.wait(3)["mode"] == "OFFBOARD"
    assert robot.truth["place"][2] == pytest.approx(hovering["place"][2], abs=0.2)
    robot.start()
    robot.driver.send_signal(signal.SIGUSR2)
    says(robot, "planner", "home: its battery is at 10%")

    robot.driver.send_signal(signal.SIGUSR1)
    says(robot, "gate", "the pilot has taken control")
    assert robot.wait(1)["commands"] == robot.wait(2)["commands"]


@long
def test_a_joystick_is_a_heartbeat_and_a_stop_and_a_stranger_pauses_it(rehearsal, bystander):
    robot = rehearsal("twist", "safety.heartbeat=2", *SEARCHING)
    robot.switch_on()
    robot.launch()
    node, _ = bystander(robot)
    joystick = node.create_publisher(Joy, "/shepherd/joy", 1)
    robot.until(lambda _: "no heartbeat" in robot.shepherd("start")["problems"][0])

    def holding(done, pressed=0):
        return robot.until(lambda truth: joystick.publish(Joy(buttons=[0, pressed])) or done(truth))

    def started():
        line = sys.executable, "-m", "shepherd_ros", "start", "--robot", "dog"
        while not moving(robot.wait(0)):
            with subprocess.Popen(line, env=robot.environment) as start:
                holding(lambda _: start.poll() is not None)
            if not start.returncode:
                holding(moving)

    def gate_says(words):
        return lambda truth: words in truth["said"]["dog/gate"] and still(truth)

    line = sys.executable, "-m", "shepherd_ros", "stop", robot.scenario, "--button", "1"
    button = subprocess.Popen(line, env=robot.environment)
    robot.callback(button.wait)
    robot.callback(button.terminate)
    started()
    robot.until(gate_says("heartbeat was lost"))
    started()
    stranger = node.create_publisher(Twist, "/cmd_vel", 1)
    holding(gate_says("/bystander also publishes"))
    node.destroy_publisher(stranger)
    started()
    holding(gate_says("e-stop"), pressed=1)


def test_preflight_knows_the_go2_drivers_traps(rehearsal, bystander):
    robot = rehearsal("go2")
    from go2_interfaces.msg import WebRtcReq

    node, executor = bystander(robot, "go2_driver_node")
    node.declare_parameter("conn_type", "cyclonedds")
    for topic in ("webrtc_req", "robot1/webrtc_req"):
        node.create_subscription(WebRtcReq, topic, lambda _: None, 1)
    joystick = rclpy.create_node("joy_node", context=node.context)
    joystick.create_publisher(Joy, "joy", 1)
    problems = preflight(robot, executor)
    for words in (
        "/joy_node publishes on /joy, which the driver obeys",
        "also listens on /robot1/webrtc_req, so our stop could reach the wrong robot",
        "set conn_type to webrtc on /go2_driver_node",
    ):
        assert words in problems


@long
def test_spot_pauses_when_it_falls_and_will_not_start_until_that_is_seen_to(rehearsal):
    robot = rehearsal("spot", *SEARCHING)
    robot.switch_on()
    robot.launch()
    robot.start()
    robot.until(moving)
    robot.driver.send_signal(signal.SIGUSR1)
    says(robot, "gate", "paused, since it has fallen")
    assert "clear_behavior_fault" in robot.shepherd("start")["problems"][0]


@pytest.mark.thorough
def test_the_walk_test_fails_with_nobody_in_view(rehearsal):
    if not model_file("coco").exists():
        pytest.skip("run `shepherd fetch coco` first")
    robot = rehearsal("twist")
    robot.switch_on()
    patient = "--set=detector=coco", "--set=safety.stale_after=5"
    problems = robot.shepherd("check", "--live", "--person", *patient)["problems"]
    assert "no person was detected" in problems[-1]
