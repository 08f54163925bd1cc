-- One check after another, each of which returns at once.

function listed(file, user)
	for line in io.lines("/etc/slurm/" .. file) do
		if line == user then return true end
	end
	return false
end

function deny(why)
	slurm.log_user("%s", why)
	return slurm.ERROR
end

function slurm_job_submit(job_desc, part_list, submit_uid)
	if listed("blocked.txt", job_desc.user_name) then return deny("You cannot submit jobs at present") end
	if job_desc.account == nil then return deny("Name an account") end
	if job_desc.partition == nil then return deny("Name a partition") end

	local qos = string.lower(job_desc.qos or "normal")
	if qos == "high" and not listed("high-qos.txt", job_desc.user_name) then
		return deny("You are not on the list for the QOS high")
	end

	for _, field in ipairs({"tres_per_job", "tres_per_node", "tres_per_socket", "tres_per_task"}) do
		for request in string.gmatch(job_desc[field] or "", "gres.gpu([^,]*)") do
			local model = string.gsub(request, "[:=]%d+$", "")
			if model == "" then return deny("Name the type of GPU") end
			if model ~= ":a100" and model ~= ":h100" then return deny("There is no such type of GPU") end
		end
	end

	if job_desc.script ~= nil and string.find(job_desc.script, "NOTEBOOK_PORT=", 1, true)
		and job_desc.partition ~= "inter" then
		return deny("Notebooks run in inter alone")
	end

	if string.find("," .. job_desc.partition .. ",", ",inter,", 1, true) then
		if job_desc.het_job_offset ~= slurm.NO_VAL then return deny("inter takes no heterogeneous jobs") end
		if job_desc.features ~= nil then return deny("inter takes no constraints") end
	end

	if qos == "interactive" then return slurm.SUCCESS end
	if string.find(qos, "_", 1, true) then return slurm.SUCCESS end
	if string.find(job_desc.partition, ",", 1, true) then return deny("Name one partition only") end
	job_desc.qos = job_desc.partition .. "_" .. qos
	return slurm.SUCCESS
end

function slurm_job_modify(job_desc, job_rec, part_list, modify_uid)
	return slurm.SUCCESS
end
