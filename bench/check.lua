-- A wrk script that checks every answer: wrk ... -s check.lua URL -- METHOD STATUS PATTERN [REQUEST_SCRIPT]
-- With the status 0 it only counts those of 400 and above, which lets wrk go faster.
local threads = {}

function setup(thread)
  table.insert(threads, thread)
end

function init(args)
  wrk.method, expected_status, expected_body, wrong = args[1], tonumber(args[2]), args[3], 0
  if expected_status == 0 then response = nil end
  if args[4] then dofile(args[4]) end
end

function response(status, _, body)
  if status ~= expected_status or not (body or ""):find(expected_body) then wrong = wrong + 1 end
end

function done(summary, latency)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.timeout
  if threads[1]:get("expected_status") == 0 then failed = failed + errors.status end
  for _, thread in ipairs(threads) do failed = failed + thread:get("wrong") end
  io.write(string.format('{"requests": %d, "seconds": %f, "wrong": %d, "p50": %f, "p99": %f}\n', summary.requests,
    summary.duration / 1e6, failed, latency:percentile(50) / 1e3, latency:percentile(99) / 1e3))
end
