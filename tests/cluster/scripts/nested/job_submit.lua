-- It has grown by one branch at a time.

function slurm_job_submit(job_desc, part_list, submit_uid)
    local rc = slurm.SUCCESS
    local gpu = nil
    for _, tres in pairs({job_desc.tres_per_job, job_desc.tres_per_node, job_desc.tres_per_socket,
                          job_desc.tres_per_task}) do
        gpu = gpu or string.match(tres, "gres.gpu([^,]*)")
    end

    if gpu ~= nil then
        local model = string.sub(string.gsub(gpu, "[:=]%d+$", ""), 2)
        if job_desc.partition == nil then
            if model == "a100" then
                job_desc.partition = "a100"
            elseif model == "h100" then
                job_desc.partition = "h100"
            elseif model == "" then
                job_desc.partition = "a100,h100"
            else
                slurm.log_user("no partition has such GPUs")
                rc = slurm.ERROR
            end
        else
            for name in string.gmatch(job_desc.partition, "[^,]+") do
                if name == "a100" or name == "h100" then
                    if model ~= "" and model ~= name then
                        slurm.log_user("%s has no %s", name, model)
                        rc = slurm.ERROR
                    end
                else
                    slurm.log_user("%s has no GPUs", name)
                    rc = slurm.ERROR
                end
            end
        end
    else
        if job_desc.features == nil then
            job_desc.features = "cpuonly"
        else
            if not string.find("&" .. job_desc.features .. "&", "&cpuonly&", 1, true) then
                job_desc.features = "(" .. job_desc.features .. ")&cpuonly"
            end
        end
        if job_desc.partition == nil then
            local mem = job_desc.min_mem_per_node or 0
            if job_desc.min_mem_per_cpu ~= nil then
                if job_desc.cpus_per_task ~= slurm.NO_VAL16 then
                    mem = job_desc.min_mem_per_cpu * job_desc.cpus_per_task
                else
                    mem = job_desc.min_mem_per_cpu
                end
            end
            if mem > 256000 then
                if mem > 512000 then
                    job_desc.partition = "bigmem"
                else
                    job_desc.partition = "wide,bigmem"
                end
            else
                job_desc.partition = "cpu"
            end
        end
    end

    if rc == slurm.SUCCESS then
        local account = string.lower(job_desc.account or job_desc.default_account)
        for name in string.gmatch(job_desc.partition, "[^,]+") do
            if string.sub(account, 1, 4) == "chem" then
                if name ~= "owner" then
                    slurm.log_user("%s may use only owner", account)
                    rc = slurm.ERROR
                end
            else
                if name == "owner" then
                    slurm.log_user("%s may not use owner", account)
                    rc = slurm.ERROR
                elseif name == "cpu" then
                    if job_desc.time_limit ~= slurm.NO_VAL and job_desc.time_limit > 480 then
                        local named = false
                        for ranges in string.gmatch("," .. (job_desc.req_nodes or ""), ",c%[?(%d[%d,-]*%d)") do
                            for first, last in string.gmatch(ranges, "(%d+)-?(%d*)") do
                                if #first == 3 and tonumber(first) <= 64 and (tonumber(last) or tonumber(first)) >= 61 then
                                    named = true
                                end
                            end
                        end
                        if named then
                            slurm.log_user("long jobs cannot have the interactive nodes")
                            rc = slurm.ERROR
                        else
                            if job_desc.exc_nodes == nil then
                                job_desc.exc_nodes = "c[061-064]"
                            else
                                job_desc.exc_nodes = job_desc.exc_nodes .. ",c[061-064]"
                            end
                        end
                    end
                end
            end
        end
    end
    return rc
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
    return slurm.SUCCESS
end
