# Fleets that test_terraform.py looks into. The real provider checks each value, and a mock applies it.

mock_provider "google" {
  mock_resource "google_service_account" {
    defaults = { email = "any@example.iam.gserviceaccount.com", member = "serviceAccount:any@example.com" }
  }
  mock_resource "google_compute_address" {
    defaults = { address = "10.80.0.2" }
  }
}

variables {
  project = "example"
}

run "usual" {
  variables {
    settings = {
      scope       = "web"
      "max-pages" = 10000000000
      delay       = 1.5
      no_warc     = true
      exclude     = ["\\.zip$", "[?&]q=\"$(a)'<ü>", "a\nSETTINGS\nb"]
    }
  }
}

run "other_disks" {
  variables {
    disk_type = "pd-standard"
    state     = { count = 2 }
  }
}

run "own_kafka_all_on_spot" {
  variables {
    own_kafka   = { brokers = "kafka.example:9093", secret = "kafka-client" }
    own_network = { network = "ours", subnetwork = "ours-central" }
    state       = { count = 0 }
    workers     = { size = 3 }
    settings    = { no_rank = true, retry_delays = [10] }
  }
}

run "a_secret_among_the_settings" {
  command = plan
  variables {
    settings = { kafka = ["sasl.password=x"] }
  }
  expect_failures = [var.settings]
}

run "more_workers_than_partitions" {
  command = plan
  variables {
    workers = { max = 33 }
  }
  expect_failures = [google_compute_instance_group_manager.workers]
}

run "nobody_to_publish_the_backlog" {
  command = plan
  variables {
    workers = { min = 0 }
    state   = { count = 0 }
  }
  expect_failures = [google_compute_autoscaler.workers]
}
