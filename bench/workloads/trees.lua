-- Builds and counts 40 full binary trees, then formats and joins 300,000 strings.
local function grow(height)
    if height > 0 then
        return { grow(height - 1), grow(height - 1) }
    end
    return {}
end

local function count(node)
    if node[1] then
        return count(node[1]) + count(node[2]) + 1
    end
    return 1
end

local nodes, keys = 0, {}
for _ = 1, 40 do
    nodes = nodes + count(grow(14))
end
for number = 1, 300000 do
    keys[#keys + 1] = string.format("k%d", number) .. number
end
print(nodes, #table.concat(keys))
