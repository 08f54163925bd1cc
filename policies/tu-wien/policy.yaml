# dataLAB, TU Wien: an example drawn from the site's public documentation.
version: 1
site: dataLAB
help: https://hpc.example.org/datalab        # assumed
timezone: Europe/Vienna

gpu_types:
  a100:  {memory: 80GiB}
  a100s: {memory: 40GiB}
  a40:   {memory: 48GiB}
  v100:  {memory: 32GiB}
  h100:  {memory: 80GiB}
  l40s:  {memory: 48GiB}
gpu_mem_partitions: [GPU-a100, GPU-a100s, GPU-a40, GPU-v100, GPU-h100, GPU-l40s]  # assumed

tables:
  # Assumed: a GPU's and a CPU's share of the partition's smallest node. A CPU is a thread.
  shares:
    GPU-a100:  {cpus_per_gpu: 16, memory_per_gpu: 128GiB, memory_per_cpu: 8GiB}
    GPU-a100s: {cpus_per_gpu: 32, memory_per_gpu: 128GiB, memory_per_cpu: 4GiB}
    GPU-a40:   {cpus_per_gpu: 12, memory_per_gpu: 48GiB, memory_per_cpu: 4GiB}
    GPU-v100:  {cpus_per_gpu: 8, memory_per_gpu: 64GiB, memory_per_cpu: 8GiB}
    GPU-h100:  {cpus_per_gpu: 28, memory_per_gpu: 224GiB, memory_per_cpu: 8GiB}
    GPU-l40s:  {cpus_per_gpu: 16, memory_per_gpu: 64GiB, memory_per_cpu: 4GiB}

rules:
  - id: walltime
    description: The default time and the longest time are the same in every partition.
    default: {time: 24h}
    limit: {time: 7d}

  - id: nodes
    description: The limit on nodes is for each job, whatever the size of the nodes.
    limit: {total_nodes: 2}

  # A job that lists several partitions gets the smallest share, so that it fits them all.
  # Memory goes by the GPU if the job has one, and else by the CPU.
  - id: partition-defaults
    description: >-
      Each partition has its own default CPUs and memory. Override them with --cpus-per-gpu, --mem-per-gpu or
      --mem-per-cpu.
    when: job.partitions.all(name, name in tables.shares)
    default:
      cpus_per_gpu: ${min(job.partitions.map(name, tables.shares[name].cpus_per_gpu))}
      memory_per_gpu: ${min(job.partitions.map(name, tables.shares[name].memory_per_gpu))}
      memory_per_cpu: ${min(job.partitions.map(name, tables.shares[name].memory_per_cpu))}
