version: 1
cases:
  - command: sbatch --gpus=h100:1 -t 7:00:00
    files: &small {live/gpu-peaks.json: '{"u1": 4096}'}
    verdict: accept
    warned_by: [slice-advice]
    says: [at most 4GiB, would save 6 of this job's 7 GPU-hours]
  - name: one MiB more than a slice has
    command: sbatch --gpus=h100:1 -t 7:00:00
    files: {live/gpu-peaks.json: '{"u1": 11265}'}
    verdict: accept
    says: []
  - name: a user whose peak is unknown
    command: sbatch --gpus=h100:1 -t 7:00:00
    files: {live/gpu-peaks.json: '{"u2": 4096}'}
    verdict: accept
    says: []
  - name: a peak of 0 was not measured
    command: sbatch --gpus=h100:1 -t 7:00:00
    files: {live/gpu-peaks.json: '{"u1": 0}'}
    verdict: accept
    says: []
  - name: before there is a table
    command: sbatch --gpus=h100:1 -t 7:00:00
    verdict: accept
    says: []
  - {command: "sbatch --gpus=h100:2 -t 7:00:00", files: *small, verdict: accept, says: []}
  - {command: "sbatch --gpus=h100:1", files: *small, verdict: accept, says: []}
  - {command: "sbatch -p slices --gpus=h100_1g.12gb:1 -t 7:00:00", files: *small, verdict: accept, says: []}
