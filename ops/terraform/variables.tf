variable "project" {
  type        = string
  description = "The ID of the Google Cloud project."
}

variable "name" {
  type        = string
  default     = "crawl"
  description = "Starts the name of every resource and topic, so that crawls can share a project."

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{0,20}[a-z0-9]$", var.name))
    error_message = "Use 2 to 22 small letters, digits and hyphens."
  }
}

variable "zone" {
  type        = string
  default     = "us-central1-a"
  description = "Everything runs in one zone, since traffic between zones is billed."
}

variable "image" {
  type        = string
  default     = null
  description = "The gold image. Without it, the newest of the project's family \"spotcrawl\"."
}

variable "settings" {
  type        = any
  default     = {}
  description = "Options of spotcrawl, such as { scope = \"web\" }. Put no secret here."

  validation {
    condition = length(setintersection(
      [for key in keys(var.settings) : replace(key, "-", "_")],
      ["brokers", "kafka", "out", "topic_prefix", "partitions", "monitoring_project", "dir", "listen"],
    )) == 0
    error_message = "The fleet sets brokers, kafka, out, topic_prefix, partitions, monitoring_project, dir and listen itself."
  }
}

variable "partitions" {
  type        = number
  default     = 32
  description = "The most machines that a service can use. It is fixed once the topics exist."
}

variable "workers" {
  type = object({
    machine_type = optional(string, "n2d-standard-2")
    disk_gb      = optional(number, 30)
    size         = optional(number)
    min          = optional(number, 1)
    max          = optional(number, 4)
    backlog_each = optional(number, 250)
  })
  default     = {}
  description = "The Spot group: `size` machines, or else from `min` to `max` by the backlog."
}

variable "state" {
  type = object({
    count        = optional(number, 1)
    machine_type = optional(string, "n2d-standard-2")
    disk_gb      = optional(number, 50)
  })
  default     = {}
  description = "On-demand machines for frontier, store and rank. With count = 0 the workers run them."
}

variable "broker" {
  type = object({
    machine_type = optional(string, "n2d-standard-2")
    disk_gb      = optional(number, 100)
  })
  default     = {}
  description = "The on-demand machine for Kafka."
}

variable "disk_type" {
  type        = string
  default     = "pd-balanced"
  description = "Of every new disk. Data disks that exist keep theirs."
}

variable "own_kafka" {
  type = object({
    brokers = string
    secret  = optional(string)
  })
  default     = null
  description = "Your Kafka, in place of that machine. `secret` names its client settings in Secret Manager."
}

variable "own_network" {
  type = object({
    network    = string
    subnetwork = string
  })
  default     = null
  description = "One that reaches your Kafka, in place of a new one. It needs Private Google Access."
}

variable "metrics_readers" {
  type        = list(string)
  default     = []
  description = "The address ranges that may read the services' metrics."
}

variable "delete_output" {
  type        = bool
  default     = false
  description = "Lets `destroy` delete the bucket with all that is in it."
}
