from tests.support import openapi
from tests.support.ray import StandIn, node, summary
from tests.support.server import API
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
