variable "project" {
  type        = string
  description = "The Google Cloud project that builds and keeps the image."
}

variable "wheel" {
  type        = string
  description = "The path of spotcrawl's wheel."
}

variable "chromium" {
  type        = bool
  default     = false
  description = "Adds Chromium and Playwright, for --render."
}

variable "steps" {
  type        = string
  default     = ""
  description = "A folder of your own steps, for --step. Its requirements.txt is installed."
}

variable "zone" {
  type    = string
  default = "us-central1-a"
}

variable "subnetwork" {
  type        = string
  default     = null
  description = "One that admits SSH from here. Without it, the project's default network."
}

variable "family" {
  type        = string
  default     = "spotcrawl"
  description = "Terraform boots the newest image of this family."
}

locals {
  uploaded_steps = var.steps == "" ? "" : "/tmp/${basename(abspath(var.steps))}"
}

source "googlecompute" "gold" {
  project_id                      = var.project
  zone                            = var.zone
  subnetwork                      = var.subnetwork
  source_image_family             = "debian-12"
  source_image_project_id         = ["debian-cloud"]
  machine_type                    = "e2-standard-2"
  disk_size                       = 10
  disk_type                       = "pd-balanced"
  disable_default_service_account = true
  ssh_username                    = "packer"
  temporary_key_pair_type         = "ed25519"
  image_name                      = "${var.family}-${formatdate("YYYYMMDD-hhmmss", timestamp())}"
  image_family                    = var.family
}

build {
  sources = ["source.googlecompute.gold"]

  provisioner "file" {
    source      = var.wheel
    destination = "/tmp/${basename(var.wheel)}"
  }

  dynamic "provisioner" {
    labels   = ["file"]
    for_each = var.steps == "" ? [] : [abspath(var.steps)]
    content {
      source      = provisioner.value
      destination = "/tmp"
    }
  }

  provisioner "shell" {
    script           = "${path.root}/provision"
    environment_vars = ["CHROMIUM=${var.chromium}", "STEPS=${local.uploaded_steps}"]
    execute_command  = "sudo env {{ .Vars }} bash {{ .Path }} '/tmp/${basename(var.wheel)}'"
  }
}
