version: 1
defaults: {user: alice}
cases:
  - name: a GPU job gets a day and its GPUs' share of the node
    command: sbatch --gres=gpu:a100:2
    verdict: accept
    changes: {time: 24h, cpus_per_gpu: 16, memory_per_gpu: 128GiB}
    job: {partition: GPU-a100, cpus: 32, memory: 256GiB}
  - name: each partition has its own share
    command: sbatch -p GPU-v100 --gres=gpu:1 -t 10
    verdict: accept
    changes: {cpus_per_gpu: 8, memory_per_gpu: 64GiB}
  - name: a list of partitions gets the smallest
    command: sbatch -p GPU-h100,GPU-a40 --gres=gpu:1 -t 10
    verdict: accept
    changes: {cpus_per_gpu: 12, memory_per_gpu: 48GiB}
  - name: without a GPU, memory goes by the CPU
    command: sbatch -p GPU-l40s -c 4 -t 10
    verdict: accept
    changes: {memory_per_cpu: 4GiB}
  - name: a job may override the defaults
    command: sbatch -p GPU-a40 --gres=gpu:1 -c 40 --mem=300G -t 10
    verdict: accept
    changes: {}

  - command: sbatch -t 168:00:00
    verdict: accept
  - command: sbatch -t 168:01:00
    refused_by: walltime
    says: limit of 7d

  - command: sbatch -N2 --gres=gpu:8
    verdict: accept
  - command: sbatch -N3 --gres=gpu:1
    refused_by: nodes
    says: 3 nodes
  - name: the components of a heterogeneous job count together
    command: 'sbatch -N2 --gres=gpu:1 : -N1 --gres=gpu:1'
    refused_by: nodes
    says: 3 nodes
  - name: 17 GPUs need a third node
    command: sbatch -p GPU-h100 --gpus=17
    refused_by: nodes
  - command: sbatch -p GPU-h100 -n 1000
    refused_by: nodes
    says: --ntasks=448
  - name: 12 GPUs fit two nodes, and are held to two
    command: sbatch -p GPU-h100 --gpus=12
    verdict: accept
  - name: a list of node counts is not made into a range
    command: sbatch -p GPU-a100s -N1,4
    refused_by: nodes
  - command: sbatch -p GPU-a100s -N1-4
    verdict: accept
    says: at most 2 nodes

  - command: sbatch --gpu-mem=36G
    verdict: accept
    job: {partition: GPU-a100s, cpus_per_gpu: 32}
