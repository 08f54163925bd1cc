# A user whose recent jobs never used more than a slice's GPU memory is told what a slice would save.
# It has met no real GPU. Slurm records gres/gpumem from 23.02, by sampling, so a brief peak can be missed.
#
# gpu-peaks.py writes the table. Run it hourly, as any user who may see all jobs, in a folder of that user's:
#   python3 gpu-peaks.py /etc/slurm/live/gpu-peaks.json
version: 1
gpu_types:
  h100: {memory: 94GiB}
  h100_1g.12gb: {memory: 11GiB, share: 1/7}
tables:
  peaks: {file: live/gpu-peaks.json, live: true, max_age: 1d}  # MiB by user; one whose peak is unknown has no row
rules:
  - id: slice-advice
    during: submit
    match: {gpu_type: h100}
    let:
      slice: gpu_types["h100_1g.12gb"]
      peak: tables.peaks[user.name] * 1MiB
    when: job.gpus == 1 && peak > 0 && peak <= slice.memory && job.cost < 1000000000  # 10^15 means unbounded
    warn: >-
      Your recent jobs used at most ${peak} of GPU memory, and a slice has ${slice.memory}.
      In the same time, --partition=slices --gpus=h100_1g.12gb:1 would save ${job.cost * (1 - slice.share)}
      of this job's ${job.cost} GPU-hours. A slice is slower.
billing:
  unit: GPU-hour
  slurm_scale: 7
  cards:
    - prices:  # the saving above holds where only GPUs are charged, each by its share
        - per_hour: {gpu:h100: 1, gpu:h100_1g.12gb: 1/7}
