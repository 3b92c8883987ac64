# The Spot workers.

resource "google_compute_instance_template" "worker" {
  name_prefix             = "${var.name}-worker-"
  machine_type            = var.workers.machine_type
  labels                  = { crawl = var.name, role = "worker" }
  metadata                = local.metadata
  metadata_startup_script = local.startup_scripts["worker"]

  disk {
    boot         = true
    source_image = local.image
    disk_type    = var.disk_type
    disk_size_gb = var.workers.disk_gb
  }

  network_interface {
    subnetwork = local.subnetwork
    access_config {} # an address of its own: Cloud NAT bills every byte that is fetched
  }

  scheduling {
    provisioning_model          = "SPOT"
    preemptible                 = true
    automatic_restart           = false
    on_host_maintenance         = "TERMINATE"
    instance_termination_action = "STOP" # a managed group allows no other
  }

  service_account {
    email  = local.accounts["worker"]
    scopes = ["cloud-platform"] # the account's roles set the limits
  }

  shielded_instance_config {
    enable_secure_boot = true
  }

  lifecycle {
    create_before_destroy = true
  }
}

# Answered by spotcrawl-health.socket, which knows nothing of Kafka.
resource "google_compute_health_check" "worker" {
  depends_on = [google_project_service.api]

  name                = "${var.name}-worker"
  check_interval_sec  = 30
  timeout_sec         = 15
  unhealthy_threshold = 4

  http_health_check {
    port         = local.health_port
    request_path = "/healthz"
  }
}

resource "google_compute_instance_group_manager" "workers" {
  depends_on = [google_compute_firewall.allow]

  name               = "${var.name}-workers"
  base_instance_name = "${var.name}-worker"
  target_size        = var.workers.size

  version {
    instance_template = google_compute_instance_template.worker.self_link_unique
  }

  auto_healing_policies {
    health_check      = google_compute_health_check.worker.id
    initial_delay_sec = 300
  }

  # A quarter at a time. To the crawl it is no different from a preemption.
  update_policy {
    type                  = "PROACTIVE"
    minimal_action        = "REPLACE"
    max_surge_fixed       = 0
    max_unavailable_fixed = max(1, floor(coalesce(var.workers.size, var.workers.max) / 4))
  }

  lifecycle {
    precondition {
      condition     = coalesce(var.workers.size, var.workers.max) <= var.partitions
      error_message = "Workers beyond the number of partitions would have nothing to do."
    }
  }
}

resource "google_compute_autoscaler" "workers" {
  count = local.autoscaled ? 1 : 0

  name   = "${var.name}-workers"
  target = google_compute_instance_group_manager.workers.id

  autoscaling_policy {
    min_replicas    = var.workers.min
    max_replicas    = var.workers.max
    cooldown_period = 90

    metric {
      name                       = "custom.googleapis.com/spotcrawl/backlog"
      filter                     = "resource.type = \"global\" AND metric.labels.crawl = \"${var.name}\""
      single_instance_assignment = var.workers.backlog_each
    }

    # Each machine that leaves moves partitions.
    scale_in_control {
      time_window_sec = 600

      max_scaled_in_replicas {
        fixed = max(1, floor(var.workers.max / 4))
      }
    }
  }

  lifecycle {
    precondition {
      condition     = var.workers.min > 0 || var.state.count > 0
      error_message = "With no worker and no state machine, no frontier would publish the backlog."
    }
  }
}
