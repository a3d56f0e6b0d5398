import threading

import pytest

from tests.support import openapi
from tests.support.ray import StandIn, node, summary
from tests.support.server import API
from tests.support.subscriber import Subscriber
from tests.support.waiting import eventually


def test_with_no_dashboard_there_is_nothing_to_show(server):
    assert server.call(API + "cluster") == {"time": None, "nodes": [], "problems": []}
    assert server.usage()["has_cluster"] is False


def test_a_refusal_costs_nothing_else_and_the_token_reaches_no_log_or_client(start_server):
    secret = "s3cret-token"
    with StandIn(lambda handler: handler.reply(403, secret.encode())) as ray, StandIn(b"") as other:
        server = start_server(ray.flag, "--debug", env={"RAY_AUTH_TOKEN": secret})
        assert server.fresh_usage()["has_cluster"] is True
        assert ray.requests == [], "nobody has looked yet"

        def cluster():
            return openapi.check("Cluster", server.call(f"{API}cluster?url={other.url}"))

        refused = eventually(lambda: "refused" in str(reply := cluster()) and reply)
        assert (refused["nodes"], len(refused["problems"])) == (None, 1)
        assert server.usage()["problems"] == []
        ray.answer = summary([node(0), node(1)])
        assert len(eventually(lambda: cluster()["nodes"])) == 2
    assert ray.requests[0][2]["Authorization"] == f"Bearer {secret}"
    assert ray.requests[1][0] - ray.requests[0][0] >= 5
    assert other.requests == []
    assert secret not in server.log + str(refused)
    assert server.log.count("The dashboard refused") == 1


@pytest.mark.slow
def test_a_subscriber_gets_each_reading_once_and_does_not_wait_for_the_dashboard(start_server):
    may_answer = threading.Event()
    with StandIn(lambda handler: may_answer.wait() and handler.reply(401)) as ray:
        server = start_server(ray.flag)
        with Subscriber(server) as without:
            assert "cluster" not in without.receive()
        assert ray.requests == []
        with Subscriber(server, "cluster=true") as subscriber:
            assert "cluster" not in subscriber.receive()
            may_answer.set()
            subscriber.until(lambda message: "asks for a token" in str(message.get("cluster")))
            ray.answer = summary([node(0), node(1)])
            message = subscriber.until(lambda message: message.get("cluster", {}).get("nodes"))
            assert len(message["cluster"]["nodes"]) == 2
            subscriber.socket.send("")
            later = subscriber.receive()
            assert later.get("cluster") != message["cluster"]
