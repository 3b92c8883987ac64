# The broker and the state machines. Their disks outlive them, so a new image or a new setting
# replaces the machine and loses nothing.

locals {
  on_demand = merge(
    { for n in range(local.has_broker ? 1 : 0) : "broker" => merge(var.broker, { role = "broker" }) },
    { for n in range(var.state.count) : "state-${n}" => merge(var.state, { role = "state" }) },
  )
}

resource "google_compute_address" "broker" {
  count = local.has_broker ? 1 : 0

  name         = "${var.name}-broker"
  address_type = "INTERNAL"
  subnetwork   = local.subnetwork
}

resource "google_compute_disk" "data" {
  for_each   = local.on_demand
  depends_on = [google_project_service.api]

  name = "${var.name}-${each.key}-data"
  type = var.disk_type
  size = each.value.disk_gb

  lifecycle {
    ignore_changes = [type] # or the disk would be replaced by an empty one
  }
}

resource "google_compute_instance" "on_demand" {
  for_each = local.on_demand

  name                      = "${var.name}-${each.key}"
  machine_type              = each.value.machine_type
  labels                    = { crawl = var.name, role = each.value.role }
  metadata                  = local.metadata
  metadata_startup_script   = local.startup_scripts[each.value.role]
  allow_stopping_for_update = true

  boot_disk {
    initialize_params {
      image = local.image
      type  = var.disk_type
      size  = 20
    }
  }

  attached_disk {
    source      = google_compute_disk.data[each.key].id
    device_name = "data"
  }

  network_interface {
    subnetwork = local.subnetwork
    network_ip = each.value.role == "broker" ? google_compute_address.broker[0].address : null
  }

  service_account {
    email  = local.accounts[each.value.role]
    scopes = ["cloud-platform"] # the account's roles set the limits
  }

  shielded_instance_config {
    enable_secure_boot = true
  }
}
