--[[
  Small helpers work out what a job asks for, and each check is a function of its own.
]]

local function given(value, unset)
   if value == nil or value == unset then
      return nil
   end
   return value
end

local function partitions_of(job_desc)
   local names = {}
   for name in string.gmatch(job_desc.partition or "cpu", "[^,]+") do
      names[name] = true
   end
   return names
end

local function nodes_of(job_desc)
   return given(job_desc.min_nodes, slurm.NO_VAL) or 1
end

local function cores_per_task(job_desc)
   return given(job_desc.cpus_per_task, slurm.NO_VAL16) or 1
end

local function cores_of(job_desc)
   local tasks = given(job_desc.num_tasks, slurm.NO_VAL) or nodes_of(job_desc)
   return tasks * cores_per_task(job_desc)
end

local function gpus_per_node(job_desc)
   for item in string.gmatch(job_desc.tres_per_node or "", "[^,]+") do
      if string.match(item, "^gres.gpu$") or string.match(item, "^gres.gpu:") then
         return tonumber(string.match(item, ":(%d+)$")) or 1
      end
   end
   return 0
end

local function memory_of(job_desc)
   if job_desc.min_mem_per_cpu ~= nil then
      return job_desc.min_mem_per_cpu * cores_per_task(job_desc)
   end
   return job_desc.min_mem_per_node
end

local function is_power_of_two(number)
   while number > 1 and number % 2 == 0 do
      number = number / 2
   end
   return number == 1
end

local function reject(format, ...)
   slurm.log_user(format, ...)
   return false
end

local function cap_interactive_time(job_desc, part_list)
   if job_desc.script ~= nil then
      return
   end
   local longest = 6 * 60
   for name in pairs(partitions_of(job_desc)) do
      if part_list[name] ~= nil then
         longest = math.min(longest, part_list[name].max_time)
      end
   end
   if job_desc.time_limit > longest then
      job_desc.time_limit = longest
      slurm.log_user("interactive jobs get %d minutes here", longest)
   end
end

local function check_gpu_packing(job_desc)
   local nodes, gpus = nodes_of(job_desc), gpus_per_node(job_desc)
   if partitions_of(job_desc)["h100"] and gpus > 0 and gpus * nodes <= 8 * (nodes - 1) then
      return reject("%d GPUs fit on fewer nodes", gpus * nodes)
   end
   return true
end

local function check_big_memory(job_desc)
   if partitions_of(job_desc)["bigmem"] and (memory_of(job_desc) or 0) <= 256 * 1024 then
      return reject("bigmem is for jobs that state more than 256G")
   end
   return true
end

local function check_full_nodes(job_desc, partition, cores_per_node)
   local nodes = nodes_of(job_desc)
   if partitions_of(job_desc)[partition] and nodes > 1 and cores_of(job_desc) < nodes * cores_per_node then
      return reject("use all %d cores of each node in %s", cores_per_node, partition)
   end
   return true
end

local function check_network(job_desc)
   if not partitions_of(job_desc)["wide"] then
      return true
   end
   local nodes = given(job_desc.max_nodes, slurm.NO_VAL)
   if nodes ~= job_desc.min_nodes or nodes > 128 or not is_power_of_two(nodes) then
      return reject("in wide, --nodes must be one power of two")
   end
   job_desc.req_switch = math.ceil(nodes / 8)
   return true
end

local function add_power_licence(job_desc)
   local licences = {}
   for item in string.gmatch(job_desc.licenses or "", "[^,]+") do
      if string.match(item, "^[^:]+") ~= "watts" then
         table.insert(licences, item)
      end
   end
   local watts = 5 * cores_of(job_desc) + 300 * gpus_per_node(job_desc) * nodes_of(job_desc)
   table.insert(licences, string.format("watts:%d", watts))
   job_desc.licenses = table.concat(licences, ",")
end

function slurm_job_submit(job_desc, part_list, submit_uid)
   if not (check_gpu_packing(job_desc) and check_big_memory(job_desc) and check_network(job_desc) and
           check_full_nodes(job_desc, "cpu", 64) and check_full_nodes(job_desc, "wide", 128)) then
      return slurm.ERROR
   end
   cap_interactive_time(job_desc, part_list)
   add_power_licence(job_desc)
   return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
   return slurm.SUCCESS
end
