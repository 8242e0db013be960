"""A real Ray cluster on loopback, for tests and benchmarks. It contacts nothing outside."""

import os
import tempfile
from contextlib import contextmanager
from unittest.mock import patch
from uuid import uuid4

_ENVIRONMENT = {
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # on any system, this keeps Ray to loopback
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_enable_worker_prestart": "0",
    "RAY_prestart_worker_first_driver": "0",
}
_SOON_NOTICED = {"health_check_period_ms": 500, "health_check_initial_delay_ms": 0}


@contextmanager
def ray_cluster(**head):
    """Commands that are started inside the `with` get the environment that suits it."""
    with (
        tempfile.TemporaryDirectory(dir="/tmp") as folder,  # a socket's path has to be short
        patch.dict(os.environ, _ENVIRONMENT, RAY_TMPDIR=folder, RAY_AUTH_TOKEN=uuid4().hex),
    ):
        from ray.cluster_utils import Cluster

        cluster = Cluster()
        try:
            # Even with the dashboard and the statistics off, this server asks for cloud metadata.
            with patch("ray._private.node.Node.start_api_server"):
                add_node(cluster, _system_config=_SOON_NOTICED, **head)
            yield cluster
        finally:
            cluster.shutdown()


def add_node(cluster, **resources):
    quiet = {"include_dashboard": False, "include_log_monitor": False, "no_monitor": True}
    return cluster.add_node(node_ip_address="127.0.0.1", **quiet, **resources)
