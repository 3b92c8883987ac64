import json
import os
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest

from spotcrawl.services.settings.options import Settings
from spotcrawl.services.settings.reading import settings_from
from spotcrawl.services.status.monitoring import METRIC
from spotcrawl.topics.names import SERVICES
from tests.ops.fleet.units import REPOSITORY, UNITS, values_of
from tests.support.tools import need

STORE_ROLES = {"roles/storage.objectCreator", "roles/storage.objectViewer"}


@pytest.fixture(scope="module")
def tofu(tmp_path_factory):
    program, home = need("tofu"), tmp_path_factory.mktemp("terraform")
    (home / "terraform-provider-google").symlink_to(need("terraform-provider-google"))
    (home / ".tofurc").write_text(
        f'provider_installation {{\n dev_overrides {{ "hashicorp/google" = "{home}" }}\n}}\n'
    )
    (folder := home / "module").mkdir()
    for file in (REPOSITORY / "ops" / "terraform").glob("*.tf"):
        shutil.copy(file, folder)
    shutil.copy(Path(__file__).with_name("fleets.tftest.hcl"), folder)
    environment = {"PATH": os.environ["PATH"], "HOME": str(home), "CHECKPOINT_DISABLE": "1"}

    def run(*words):
        how = {"cwd": folder, "env": environment, "text": True}
        result = subprocess.run([program, *words], capture_output=True, check=False, **how)
        lines = [line[:1000] for line in result.stdout.splitlines()]
        assert result.returncode == 0, "\n".join([*lines, result.stderr])
        return result.stdout

    return run


@pytest.fixture(scope="module")
def fleets(tofu):
    """For each fleet of fleets.tftest.hcl, its resources by their addresses."""
    events = map(json.loads, tofu("test", "-json", "-verbose").splitlines())
    return {
        event["@testrun"]: {
            resource["address"].removeprefix("google_"): resource["values"]
            for resource in event["test_state"]["values"]["root_module"]["resources"]
        }
        for event in events
        if event["type"] == "test_state"
    }


@pytest.fixture
def boot(tmp_path):
    """Runs a machine's startup script, and returns the arguments and settings that it hands on."""
    (start := tmp_path / "spotcrawl-start").write_text('#!/bin/sh\ncat >settings.toml; echo "$@"')
    start.chmod(0o755)

    def run(machine):
        script = machine["metadata_startup_script"].replace("/opt/spotcrawl/bin", ".")
        words = subprocess.check_output(["sh", "-c", script], cwd=tmp_path, text=True).split()
        return words, settings_from({"config": tmp_path / "settings.toml"}, {}, Settings())

    return run


def services_in(words):
    return [word.partition("@")[2] for word in words if word.startswith("spotcrawl-run@")]


def all_of(fleet, kind):
    return [values for address, values in fleet.items() if address.startswith(kind)]


def test_the_real_provider_accepts_the_configuration(tofu):
    assert json.loads(tofu("validate", "-json"))["valid"]
    tofu("fmt", "-check", "-diff")


def test_each_service_runs_on_one_kind_of_machine(fleets, boot):
    fleet = fleets["usual"]
    worker, _ = boot(fleet["compute_instance_template.worker"])
    state, _ = boot(fleet['compute_instance.on_demand["state-0"]'])
    assert services_in(state) == ["frontier", "store", "rank"]
    assert sorted(services_in(worker + state)) == sorted(SERVICES)
    assert "spotcrawl-topics" in state
    assert (
        fleet["compute_instance_template.worker"]["scheduling"][0]["provisioning_model"] == "SPOT"
    )


def test_settings_reach_a_machine_unchanged(fleets, boot):
    _, settings = boot(fleets["usual"]["compute_instance_template.worker"])
    assert settings == Settings(
        brokers="10.80.0.2:9092",
        out="gs://example-crawl",
        partitions=32,
        monitoring_project="example",
        retry_delays=tuple(tomllib.loads((UNITS / "settings.toml").read_text())["retry_delays"]),
        scope="web",
        max_pages=10**10,
        delay=1.5,
        no_warc=True,
        exclude=(r"\.zip$", "[?&]q=\"$(a)'<ü>", "a\nSETTINGS\nb"),
    )


def test_the_broker_is_private_and_keeps_its_data_on_its_own_disk(fleets, boot):
    machine = fleets["usual"]['compute_instance.on_demand["broker"]']
    words, settings = boot(machine)
    device = f"/dev/disk/by-id/google-{machine['attached_disk'][0]['device_name']}"
    assert words == ["--disk", device, "spotcrawl-broker"]
    (interface,) = machine["network_interface"]
    address = f"{interface['network_ip']}:9092"
    assert settings == Settings(advertise=address, brokers=address)
    assert not interface["access_config"]
    rules = [rule for rule in all_of(fleets["usual"], "compute_firewall") if rule["allow"]]
    by_address = {rule["allow"][0]["ports"][0] for rule in rules if rule["source_ranges"]}
    assert by_address == {"22", "9400"}


def test_the_group_heals_by_the_machines_check_and_scales_on_the_published_series(fleets, boot):
    fleet = fleets["usual"]
    port = fleet["compute_health_check.worker"]["http_health_check"][0]["port"]
    assert values_of("spotcrawl-health.socket", "ListenStream") == [f"0.0.0.0:{port}"]
    assert "spotcrawl-health.socket" in boot(fleet["compute_instance_template.worker"])[0]
    (metric,) = fleet["compute_autoscaler.workers[0]"]["autoscaling_policy"][0]["metric"]
    assert (metric["name"], metric["single_instance_assignment"]) == (METRIC, 250)
    assert metric["filter"] == 'resource.type = "global" AND metric.labels.crawl = "crawl"'


def test_another_disk_type_holds_for_new_disks_and_replaces_no_data_disk(fleets):
    fleet = fleets["other_disks"]
    assert fleet["compute_instance_template.worker"]["disk"][0]["disk_type"] == "pd-standard"
    (boot_disk,) = fleet['compute_instance.on_demand["state-1"]']["boot_disk"]
    assert boot_disk["initialize_params"][0]["type"] == "pd-standard"
    assert {disk["name"]: disk["type"] for disk in all_of(fleet, "compute_disk")} == {
        "crawl-broker-data": "pd-balanced",
        "crawl-state-0-data": "pd-balanced",
        "crawl-state-1-data": "pd-standard",
    }


def test_no_account_has_more_roles_than_the_services_use(fleets):
    roles = {values["role"] for values in fleets["usual"].values() if values.get("role")}
    assert roles == {*STORE_ROLES, "roles/logging.logWriter", "roles/monitoring.metricWriter"}


def test_with_own_kafka_and_no_state_machine_there_are_only_workers(fleets, boot):
    fleet = fleets["own_kafka_all_on_spot"]
    for kind in ("compute_instance.", "compute_disk", "compute_autoscaler", "compute_network"):
        assert not all_of(fleet, kind)
    assert fleet["compute_instance_group_manager.workers"]["target_size"] == 3
    words, settings = boot(fleet["compute_instance_template.worker"])
    assert words[:2] == ["--secret", "projects/example/secrets/kafka-client"]
    assert set(services_in(words)) == set(SERVICES) - {"rank"}
    assert (settings.brokers, settings.retry_delays) == ("kafka.example:9093", (10,))
    assert not settings.monitoring_project
    assert len(all_of(fleet, "secret_manager_secret_iam_member")) == 1
