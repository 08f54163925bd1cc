#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

/* What slurm.conf says of the cluster's name and of where its state goes. */
struct tg_locations {
  const char* cluster;
  const char* state_save_location;
  const char* job_comp_loc;
};

struct tg_job_defaults {
  /* With TG_PER_CPU; 0 for none. */
  uint64_t default_memory;
  uint64_t max_memory;
  uint64_t cpus_per_gpu;
  uint64_t memory_per_gpu;
};

struct tg_settings {
  const char* name;
  const char* default_partition;
  bool by_node;
  bool by_socket;
  bool by_core;
  bool allocates_memory;
  bool one_task_per_core;
  bool allow_spec_resources_usage;
  bool max_tres;
  bool max_tres_gres;
  bool has_database;
  bool enforces_associations;
  bool enforces_limits;
  bool has_gate;
  bool preempts;
  struct tg_job_defaults defaults;
};

struct tg_node {
  int index;
  const char* name;
  const char* gres;
  const char* features;
  uint64_t memory;
  uint64_t mem_spec_limit;
  uint32_t sockets;
  uint32_t cores_per_socket;
  uint32_t threads_per_core;
  uint32_t cpus;
  uint32_t core_spec_count;
};

struct tg_partition {
  const char* name;
  const char* alternate;
  const char* allow_accounts;
  const char* deny_accounts;
  const char* allow_qos;
  const char* qos;
  const char* billing_weights;
  const char* node_list;
  uint32_t max_time;
  uint32_t default_time;
  uint32_t min_nodes;
  uint32_t max_nodes;
  uint32_t max_cpus_per_node;
  /* Its own OverTimeLimit or else the cluster's, in minutes; UINT16_MAX if that is unlimited. */
  uint16_t over_time;
  bool exclusive;
  bool takes_submissions;
  /* Its own SelectTypeParameters, if either of the first two. */
  bool by_socket;
  bool by_core;
  bool allocates_memory;
  struct tg_job_defaults defaults;
  /* For partition_has_node. */
  void* nodes;
};

struct tg_reservation {
  const char* name;
  const char* partition;
  time_t start;
  time_t end;
  uint32_t node_count;
  bool maintenance;
  const char* node_list;
  /* For reservation_covers. */
  const void* nodes;
};

/* Nodes that were configured alike. */
struct tg_node_class {
  const char* node_list;
  const char* gres;
  const char* features;
};

/* The seconds in which Slurm last noted a change. Any job that starts or ends counts as one to the nodes. */
struct tg_changes {
  time_t settings;
  time_t partitions;
  time_t reservations;
  time_t nodes;
};

struct tg_user {
  uint32_t uid;
  const char* name;
  const char* default_account;
};

struct tg_association {
  const char* account;
  const char* partition;
  const char* default_qos;
  /* In minutes, or TG_UNLIMITED. It may inherit them. */
  uint32_t max_wall;
  uint32_t grp_wall;
};

struct tg_qos {
  const char* name;
  /* In minutes, or TG_UNLIMITED. */
  uint32_t max_wall;
  uint32_t grp_wall;
  bool partition_time_limit;
  bool over_part_qos;
};

struct tg_membership {
  const char* account;
  bool coordinates;
};

struct tg_account {
  const char* name;
  const char* parent;
};
