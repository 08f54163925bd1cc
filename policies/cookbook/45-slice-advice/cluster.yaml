# The shared example cluster has no slices.
version: 1
name: cookbook
settings:
  def_mem_per_cpu: 1G
nodes:
  - {names: "g[1-2]", sockets: 2, cores_per_socket: 32, memory: 768G, gres: [gpu:h100:4]}
  - {names: s1, sockets: 2, cores_per_socket: 32, memory: 768G, gres: [gpu:h100_1g.12gb:28]}
partitions:
  - {name: gpu, nodes: "g[1-2]", default: true}
  - {name: slices, nodes: s1}
users:
  - {name: u1, groups: [phys], accounts: [phys]}
