-- Most of the work is done by string patterns.

local function fail(message)
  slurm.log_user("%s", message)
  return slurm.ERROR
end

local function absolute(path, base)
  if not path:match("^/") then
    path = base .. "/" .. path
  end
  local parts = {}
  for part in path:gmatch("[^/]+") do
    if part == ".." then
      table.remove(parts)
    elseif part ~= "." then
      table.insert(parts, part)
    end
  end
  return "/" .. table.concat(parts, "/") .. (path:match("/%.?%.?$") and "/" or "")
end

function slurm_job_submit(job, parts, uid)
  local name = job.name or ""
  if #name > 40 or name:match("[^%w_.:-]") or name:match("^MAINT$") then
    return fail("choose another job name")
  end

  local dir = absolute(job.work_dir, "/")
  local project = dir:match("^/scratch/([^/]+)")
  if not project then
    return fail("work under /scratch")
  end
  for _, file in pairs({ job.std_out, job.std_err }) do
    if not absolute(file, dir):match("^/scratch/[^/]+/") then
      return fail("keep output under /scratch")
    end
  end
  job.account = project:lower()

  local model, fraction = (job.tres_per_node or ""):match("^gres.gpu:(%w+)%.([24]):1$")
  if model then
    job.tres_per_node = ("gres/shard:%s:%d"):format(model, 4 / fraction)
  end
  for _, tres in pairs({ job.tres_per_job, job.tres_per_node, job.tres_per_socket, job.tres_per_task }) do
    if tres:match("gres.gpu:[^,]*%.") then
      return fail("ask for one half or one quarter of a GPU, with --gres")
    end
  end

  if job.mail_type ~= 0 and (job.mail_user == nil or job.mail_user:match("^%%u@example%.org$")) then
    job.mail_user = job.user_name .. "@example.org"
  end

  if job.time_limit == slurm.NO_VAL then
    job.time_limit = 60
  end
  if job.time_limit > 7 * 1440 then
    return fail("no QOS allows more than 7 days")
  end
  local qos = (job.qos or "normal"):lower()
  qos = qos:match("^(.*)%-short$") or qos:match("^(.*)%-medium$") or qos:match("^(.*)%-long$") or qos
  job.qos = qos .. (job.time_limit <= 360 and "-short" or job.time_limit <= 1440 and "-medium" or "-long")

  local kept = {}
  for partition in (job.partition or "short,cpu,long,owner"):gmatch("[^,]+") do
    local closed = partition:match("^owner$") and not (job.account:match("^chem$") or job.account:match("^chem%-spot$"))
    if not closed and (parts[partition] == nil or job.time_limit <= parts[partition].max_time) then
      table.insert(kept, partition)
    end
  end
  if #kept == 0 then
    return fail("no partition fits this job")
  end
  job.partition = table.concat(kept, ",")
  return slurm.SUCCESS
end

function slurm_job_modify(job, record, parts, uid)
  return slurm.SUCCESS
end
