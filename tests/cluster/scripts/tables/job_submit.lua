-- The site's choices are data, and the code only looks them up.

local site = {
  default_minutes = { debug = 20, other = 120 },
  gpu_share = {
    a100 = { cores = 16, megabytes = 122880 },
    h100 = { cores = 12, megabytes = 122880 },
  },
  spot = {
    comment = "spot",
    qos = "low",
    account = "spot",
    by_user = { u3 = "teach-spot" },
    by_account = { chem = "chem-spot" },
  },
  portal = {
    prefix = "portal",
    qos = "interactive",
    reservations = { cpu = "day-cpu", a100 = "day-gpu" },
  },
  reservation_of_qos = { debug = "dbg" },
  qos_of_reservation = { dbg = "debug" },
  qos_of_other_reservations = "resv",
}

local steps = {}

steps[1] = function(job)
  if job.comment == site.spot.comment then
    job.qos = site.spot.qos
    job.account = site.spot.by_user[job.user_name] or site.spot.by_account[job.default_account] or site.spot.account
  end
end

steps[2] = function(job)
  if job.alloc_node:sub(1, #site.portal.prefix) == site.portal.prefix then
    job.qos = site.portal.qos
    local reservation = job.reservation or site.portal.reservations[job.partition or "cpu"]
    if reservation then
      job.reservation = reservation
    end
  end
end

steps[3] = function(job)
  local qos = (job.qos or job.default_qos or "normal"):lower()
  if job.time_limit == slurm.NO_VAL then
    job.time_limit = qos == "debug" and site.default_minutes.debug or site.default_minutes.other
    slurm.log_user("time limit set to %d minutes", job.time_limit)
  end
  if job.reservation == nil and site.reservation_of_qos[qos] then
    job.reservation = site.reservation_of_qos[qos]
  end
  if job.reservation then
    local needed = site.qos_of_reservation[job.reservation] or site.qos_of_other_reservations
    if qos ~= needed then
      return "this reservation needs --qos=" .. needed
    end
  end
end

steps[4] = function(job)
  local gpus = tonumber(((job.tres_per_node or "") .. ","):match("gpu[^,]*:(%d+),"))
  local cores = tonumber((job.cpus_per_tres or ""):match(":(%d+)$"))
  local megabytes = tonumber((job.mem_per_tres or ""):match(":(%d+)$"))
  if gpus and job.cpus_per_task ~= slurm.NO_VAL16 then
    cores = job.cpus_per_task / gpus
  end
  if gpus and job.min_mem_per_node then
    megabytes = job.min_mem_per_node / gpus
  end
  for partition in (job.partition or ""):gmatch("[^,]+") do
    local share = site.gpu_share[partition]
    if share and cores and cores > share.cores then
      return ("%s allows %d cores for each GPU"):format(partition, share.cores)
    end
    if share and megabytes and megabytes > share.megabytes then
      return ("%s allows %d MB for each GPU"):format(partition, share.megabytes)
    end
  end
end

function slurm_job_submit(job, partitions, uid)
  for _, step in ipairs(steps) do
    local problem = step(job)
    if problem then
      slurm.log_user("%s", problem)
      return slurm.ERROR
    end
  end
  return slurm.SUCCESS
end

function slurm_job_modify(job, record, partitions, uid)
  return slurm.SUCCESS
end
