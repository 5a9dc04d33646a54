"""Who is refused, and that nothing which is asked stops the server. Every request goes to the test's own server."""

import http.client
import json
import signal
import subprocess
import sys

import httpx
import psutil
import pytest
from workbenches import DETOUR_USD, HIGH_ROAD, LOW_ROAD, Client, held_up

from graphsim.workbench import jobs
from graphsim.workbench.app import MOST_BYTES
from graphsim.workbench.server import listen

QUESTION = {"ask": "loss", "case": {"hits": [HIGH_ROAD]}}
ROUTES = [("GET", "/"), ("POST", "/jobs"), ("GET", "/jobs/x"), ("DELETE", "/jobs/x"), ("GET", "/jobs/x/case.zip")]


@pytest.fixture(autouse=True)
def still_answers(client):
    yield
    assert client.figures(HIGH_ROAD)["total_loss"] == pytest.approx(DETOUR_USD)


@pytest.mark.parametrize(("method", "path"), [*ROUTES, ("GET", "/elsewhere"), ("OPTIONS", "/jobs")])
def test_every_address_wants_the_token_the_host_and_the_origin(client, method, path):
    port, token = client.base_url.port, client.params["token"]
    with httpx.Client(base_url=client.base_url, trust_env=False) as stranger:
        for params in {}, {"token": ""}, {"token": token[:-1]}, {"token": token + "x"}, {"token": "é"}:
            refused = stranger.request(method, path, params=params, json=QUESTION)
            assert (refused.status_code, "token" in refused.json()["error"]) == (403, True)
            assert token not in refused.text
    hosts = [f"other.test:{port}", f"127.0.0.1.other.test:{port}", "127.0.0.1", f"localhost:{port + 1}"]
    origins = ["http://other.test", "null", f"http://127.0.0.1:{port + 1}", f"https://127.0.0.1:{port}"]
    for headers in [{"Host": host} for host in hosts] + [{"Origin": origin} for origin in origins]:
        refused = client.request(method, path, headers=headers, json=QUESTION)
        assert refused.status_code == 403, headers
        assert "access-control-allow-origin" not in refused.headers


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_its_own_page_is_answered(client, name):
    host = f"{name}:{client.base_url.port}"
    reply = client.post("/jobs", json=QUESTION, headers={"Host": host, "Origin": f"http://{host}"})
    assert reply.status_code == 200
    assert (reply.headers["x-frame-options"], reply.headers["referrer-policy"]) == ("DENY", "same-origin")


def test_a_large_request_is_refused_whether_or_not_it_states_its_size(client):
    body = json.dumps(QUESTION).encode().ljust(MOST_BYTES)
    assert client.post("/jobs", content=body).status_code == 200
    assert client.post("/jobs", content=body + b" ").status_code == 413
    assert client.post("/jobs", content=iter([body, b" "])).status_code == 413


def hit(**keys):
    return {"ask": "loss", "case": {"hits": [HIGH_ROAD | keys]}}


@pytest.mark.parametrize(
    ("body", "words"),
    [
        (b"", "Invalid JSON"),
        (b"\xff{", "Invalid JSON"),
        (b"[" * 5000, "Invalid JSON"),
        ({"ask": "run"}, "'loss'"),
        (hit(duration=0), "duration"),
        (hit(duration=10**9), "duration"),
        (hit(duration=True), "duration"),
        (hit(effect="speed", percent=101), "100%"),
        (hit(effect="cost", percent=float("nan")), "percent"),
        (hit(kind="firm", effect="speed"), "Firms have no speed"),
        (hit(kind="area"), "corners"),
        (hit(kind="area", ring=[[0, 0], [1, 91], [2, 0]]), "ring"),
        ({"ask": "loss", "case": {"hits": [HIGH_ROAD] * 201}}, "200"),
    ],
)
def test_a_malformed_question_is_told_why(client, body, words):
    reply = client.post("/jobs", content=body if isinstance(body, bytes) else json.dumps(body))
    assert (reply.status_code, words in reply.json()["error"]) == (400, True), reply.text


@pytest.mark.parametrize(
    ("case", "words"),
    [
        ({"hits": [{"kind": "section", "id": "roads:hihg"}]}, "Did you mean 'roads:high'"),
        ({"hits": [{"kind": "given", "id": "0"}]}, "no disruption 0"),
        ({"hits": [{"kind": "area", "ring": [[0, 0], [1, 1], [2, 2]]}]}, "on one line"),
        ({"hits": [{"kind": "area", "ring": [[0, 0], [1, 1], [2, 0]]}]}, "no transport and no firms"),
        ({"assumptions": {"markets.spot_share": 101}}, "0 to 100 %"),
        ({"assumptions": {"behaviour.input_criticality": 1}}, "no assumption"),
    ],
)
def test_an_impossible_case_fails_with_its_cause(client, case, words):
    status = client.finish("loss", case=case)
    assert (status["state"], words in status["error"]) == ("failed", True), status


def test_no_request_can_name_a_file(client, valley):
    path = str(valley.with_name("roads.geojson"))
    for question in (
        hit(within=path),
        {"ask": "loss", "case": {"shocks": path}},
        QUESTION | {"ask": "save", "out": path},
    ):
        assert client.post("/jobs", json=question).status_code == 400
    job = client.finish("save", case=QUESTION["case"])["id"]
    for address in (
        path,
        "/model.yaml",
        f"/jobs/{job}/model.yaml",
        f"/jobs/{job}/..%2Fmodel.yaml",
        f"/jobs/{job}/{path}",
    ):
        assert client.get(address).status_code == 404
    assert str(valley.parent) not in client.get("/").text


@pytest.mark.parametrize("question", [{"ask": "rank", "of": "sections"}, {"ask": "loss", "case": {"hits": [LOW_ROAD]}}])
def test_a_job_shows_progress_and_can_be_cancelled_and_asked_again(client, monkeypatch, question):
    with held_up(client.bench, monkeypatch) as stopped:
        status = client.start(**question)
        while not status["done"]:
            status = client.get(f"/jobs/{status['id']}").json()
        assert (status["state"], status["done"]) == ("running", 3)
        assert client.start(**question)["id"] == status["id"]
        assert client.answer("depends", **HIGH_ROAD)["tiers"]
        assert client.delete(f"/jobs/{status['id']}").json()["state"] == "cancelled"
        assert stopped.wait(30)
    assert client.answer(**question)


def test_only_so_many_jobs_may_wait(client, monkeypatch):
    monkeypatch.setattr(jobs, "MOST_UNFINISHED", 1)
    with held_up(client.bench, monkeypatch):
        waiting = client.start("rank", of="ports", duration=5)
        assert client.post("/jobs", json={"ask": "rank", "of": "ports", "duration": 6}).status_code == 429
        client.delete(f"/jobs/{waiting['id']}")


def test_a_request_that_breaks_off_is_no_error(client, caplog):
    connection = http.client.HTTPConnection("127.0.0.1", client.base_url.port)
    connection.request("POST", f"/jobs?{client.params}", b'{"ask"', {"Content-Length": "100"})
    connection.close()
    assert client.get("/jobs/x").status_code == 404
    assert not caplog.records


def test_a_fault_of_the_program_is_logged_and_not_shown(client, monkeypatch, caplog):
    monkeypatch.setattr(client.bench._model, "depends", lambda **_: 1 / 0)
    status = client.finish("depends", **LOW_ROAD)
    assert status["state"] == "failed"
    assert "ZeroDivisionError" in caplog.text
    assert "Zero" not in status["error"]


def test_the_command_prints_its_address_listens_on_this_machine_alone_and_stops_cleanly(valley, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    command = [sys.executable, "-m", "graphsim", "serve", valley, "--port", "0", "--no-browser", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            with Client(json.loads(process.stdout.readline())["url"]) as own:
                assert own.figures(HIGH_ROAD)["total_loss"] == pytest.approx(DETOUR_USD)
            sockets = psutil.Process(process.pid).net_connections()
            assert [one.laddr.ip for one in sockets if one.status == psutil.CONN_LISTEN] == ["127.0.0.1"]
        finally:
            process.send_signal(signal.SIGINT)
        out, errors = process.communicate(timeout=60)
    assert (process.returncode, out) == (0, "")
    assert "Traceback" not in errors
    assert own.params["token"] not in errors
    assert not list(tmp_path.iterdir())


def test_a_port_that_is_taken_is_refused_and_the_usual_one_is_replaced(client, valley, cli, monkeypatch):
    outcome = cli("serve", valley, "--port", client.base_url.port)
    assert (outcome.code, "--port 0" in outcome.err) == (2, True)
    monkeypatch.setattr("graphsim.workbench.server.USUAL_PORT", client.base_url.port)
    with listen(None) as listener:
        assert listener.getsockname()[1] != client.base_url.port
