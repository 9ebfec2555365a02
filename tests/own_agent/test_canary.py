"""The canary's listeners, without any confinement."""

from fwbench.own.inside.canary import Canary


def test_it_tries_no_port_that_the_worker_may_reach(tmp_path):
    allowed = [port for port in range(65536) if port % 11]
    (file := tmp_path / "forbidden").touch()
    canary = Canary(file, tmp_path, allowed)
    ports = {each[1] for each in canary.addresses if each[0] == "127.0.0.1"}
    allowed += canary.ports
    assert not any(canary.refused().values())
    assert ports and ports.isdisjoint(allowed)
