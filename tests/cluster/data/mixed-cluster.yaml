# Small nodes of many shapes, and a partition for each setting that changes what a request gets.
version: 1
name: mixed
settings:
  select_type_parameters: CR_Core_Memory
  def_mem_per_cpu: 500M

nodes:
  - {names: "p[1-3]", sockets: 2, cores_per_socket: 8, memory: 32000M, features: [plain]}
  - {names: "s[1-3]", sockets: 2, cores_per_socket: 6, threads_per_core: 2, memory: 64000M, features: [smt]}
  - {names: "g[1-3]", sockets: 2, cores_per_socket: 8, memory: 64000M, gres: [gpu:a100:4], features: [plain, big]}
  - names: h[1-2]
    sockets: 2
    cores_per_socket: 8
    threads_per_core: 2
    memory: 96000M
    mem_spec_limit: 1000M
    core_spec_count: 2
    gres: [gpu:h100:2, gpu:l40:4, shard:12]
    features: [smt, big]

partitions:
  - {name: plain, nodes: "p[1-3]", default: true}
  - {name: smt, nodes: "s[1-3]"}
  - {name: gpu, nodes: "g[1-3]"}
  - {name: all, nodes: "p[1-3],s[1-3],g[1-3],h[1-2]"}
  - {name: gpu-defaults, nodes: "g[1-3],h[1-2]", def_cpus_per_gpu: 3, def_mem_per_gpu: 7000M}
  - {name: whole, nodes: "p[1-3],g[1-3],h[1-2]", exclusive: true, def_mem_per_node: 9000M}
  - {name: lean, nodes: "p[1-3],s[1-3]", max_mem_per_cpu: 2000M, def_mem_per_cpu: 1000M}
  - {name: fenced, nodes: "s[1-3],g[1-3]", max_cpus_per_node: 10, max_nodes: 3}
  - {name: wide, nodes: "p[1-3],g[1-3]", min_nodes: 2}

licenses: {solver: 10}
users:
  - {name: alice, groups: [physics], accounts: [physics]}
