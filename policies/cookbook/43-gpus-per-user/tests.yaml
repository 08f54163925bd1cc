version: 1
cases:
  - command: sbatch -p a100 --gpus=2
    facts: {user.running.gpus: 4, user.pending.gpus: 2}
    verdict: accept
  - command: sbatch -p a100 --gpus=1 --array=1-3
    facts: {user.running.gpus: 4, user.pending.gpus: 2}
    refused_by: gpus-per-user
  - command: 'sbatch -p a100 --gpus=4 : -p a100 --gpus=4 : -p a100 --gpus=4'
    refused_by: gpus-per-user
  - command: scontrol update JobId=1 TresPerJob=gres/gpu:4
    submitted: sbatch -p a100 --gpus=1
    refused_by: no-more-gpus
