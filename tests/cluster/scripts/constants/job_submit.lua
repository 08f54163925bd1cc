-- Every number and name is set at the top, and one function checks them in turn.

MAX_MINUTES       = 6 * 24 * 60
INTER_BATCH_MINS  = 15
MAX_ARRAY_TASKS   = 1000
DEFAULT_PARTITION = "cpu"
INTER_PARTITION   = "inter"
GPU_PARTITIONS    = { "a100", "h100" }
BATCH_PARTITIONS  = { "long", "wide" }
ALL_MEM_ACCOUNT   = "chem"
ADMIN_USER        = "adm1"

function slurm_job_submit(job_desc, part_list, submit_uid)
    local partitions = "," .. (job_desc.partition or DEFAULT_PARTITION) .. ","
    local account = string.lower(job_desc.account or job_desc.default_account)
    local tres = (job_desc.tres_per_job or "") .. (job_desc.tres_per_node or "") ..
                 (job_desc.tres_per_task or "") .. (job_desc.tres_per_socket or "")

    if job_desc.time_limit == slurm.NO_VAL then
        slurm.log_user("Please state a time limit with --time")
        return slurm.ESLURM_MISSING_TIME_LIMIT
    end
    if job_desc.time_limit > MAX_MINUTES then
        slurm.log_user("The longest time limit is %d minutes", MAX_MINUTES)
        return slurm.ESLURM_INVALID_TIME_LIMIT
    end

    for _, name in ipairs(GPU_PARTITIONS) do
        if string.find(partitions, "," .. name .. ",", 1, true) and not string.find(tres, "gres.gpu") then
            slurm.log_user("Jobs in %s must ask for a GPU", name)
            return slurm.ERROR
        end
    end

    if (job_desc.min_mem_per_node == 0 or job_desc.min_mem_per_cpu == 0 or
        string.find(job_desc.mem_per_tres or "", ":0$")) and account ~= ALL_MEM_ACCOUNT then
        slurm.log_user("Please state an amount of memory")
        return slurm.ERROR
    end

    if submit_uid ~= 0 and job_desc.user_name ~= ADMIN_USER then
        if job_desc.req_nodes ~= nil or job_desc.exc_nodes ~= nil then
            slurm.log_user("--nodelist and --exclude are for staff")
            return slurm.ERROR
        end
    end

    for _, name in ipairs(BATCH_PARTITIONS) do
        if job_desc.script == nil and string.find(partitions, "," .. name .. ",", 1, true) then
            slurm.log_user("%s takes batch jobs only", name)
            return slurm.ERROR
        end
    end
    if job_desc.script ~= nil and string.find(partitions, "," .. INTER_PARTITION .. ",", 1, true) and
       job_desc.time_limit > INTER_BATCH_MINS then
        slurm.log_user("Batch jobs get %d minutes in %s", INTER_BATCH_MINS, INTER_PARTITION)
        return slurm.ERROR
    end

    if job_desc.array_inx ~= nil then
        local seen, tasks = {}, 0
        for range in string.gmatch(string.match(job_desc.array_inx, "^[^%%]*"), "[^,]+") do
            local first, last, step = string.match(range, "^(%d+)-?(%d*):?(%d*)$")
            for index = tonumber(first), tonumber(last) or tonumber(first), tonumber(step) or 1 do
                if not seen[index] then
                    seen[index], tasks = true, tasks + 1
                end
                if tasks > MAX_ARRAY_TASKS then
                    slurm.log_user("An array may have %d tasks", MAX_ARRAY_TASKS)
                    return slurm.ERROR
                end
            end
        end
    end

    return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
    return slurm.SUCCESS
end
