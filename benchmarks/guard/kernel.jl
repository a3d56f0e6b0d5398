# The least of a Jupyter kernel that can run the benchmark's Julia cells.
# It stands in for IJulia, which PyPI, Debian and conda-forge do not have.
module Kernel

# Compiling this module would take longer than running it. Cells are compiled as usual.
Base.Experimental.@compiler_options compile = min optimize = 0 infer = false

using SHA: hmac_sha256

const ZMQ = "libzmq.so.5"
const PUB, ROUTER, SEND_MORE, READABLE = 1, 6, 2, 1
const DELIMITER = "<IDS|MSG>"

struct PollItem
    socket::Ptr{Cvoid}
    descriptor::Cint
    wanted::Cshort
    found::Cshort
end

"Returns a string or a number from a JSON object, as text."
function field(json, name)
    text, number = match(Regex("\"$name\": *(?:\"((?:[^\"\\\\]|\\\\.)*)\"|(\\d+))"), json)
    unescape_string(something(text, number))
end

quoted(text) = '"' * replace(text, r"[\"\\\x00-\x1f]" => c -> "\\u" * string(Int(c[1]), base=16, pad=4)) * '"'

const CONNECTION = read(ARGS[1], String)
const CONTEXT = @ccall ZMQ.zmq_ctx_new()::Ptr{Cvoid}

function listen(channel, kind)
    socket = @ccall ZMQ.zmq_socket(CONTEXT::Ptr{Cvoid}, kind::Cint)::Ptr{Cvoid}
    address = "tcp://$(field(CONNECTION, "ip")):$(field(CONNECTION, channel * "_port"))"
    systemerror(address, (@ccall ZMQ.zmq_bind(socket::Ptr{Cvoid}, address::Cstring)::Cint) != 0)
    socket
end

const SHELL, CONTROL, IOPUB = listen("shell", ROUTER), listen("control", ROUTER), listen("iopub", PUB)

"Returns a request's sender, header and content."
function receive(socket)
    frames, buffer = String[], zeros(UInt8, 2^16)
    # The signature, header, parent, metadata and content follow the delimiter.
    while length(frames) < 6 || frames[end-5] != DELIMITER
        size = @ccall ZMQ.zmq_recv(socket::Ptr{Cvoid}, buffer::Ptr{UInt8}, length(buffer)::Csize_t, 0::Cint)::Cint
        size < 0 || push!(frames, String(buffer[1:size]))
    end
    frames[1:end-6], frames[end-3], frames[end]
end

sign(parts) = bytes2hex(hmac_sha256(Vector{UInt8}(field(CONNECTION, "key")), join(parts)))

function send(socket, recipient, parent, type, content)
    header = """{"msg_id": "$(time_ns())", "msg_type": "$type", "session": "$(getpid())",
        "username": "", "date": "$(Libc.strftime("%FT%T%z", time()))", "version": "5.3"}"""
    parts = [header, parent, "{}", content]
    frames = [recipient; DELIMITER; sign(parts); parts]
    for (number, frame) in enumerate(frames)
        flags = number < length(frames) ? SEND_MORE : 0
        @ccall ZMQ.zmq_send(socket::Ptr{Cvoid}, frame::Ptr{UInt8}, sizeof(frame)::Csize_t, flags::Cint)::Cint
    end
end

cells_run = 0

function execute(code, publish)
    count = "\"execution_count\": $(global cells_run += 1)"
    publish("execute_input", """{"code": $(quoted(code)), $count}""")
    try
        reenable_sigint(() -> include_string(Main, code))
        """{"status": "ok", $count}"""
    catch thrown
        cause = thrown isa LoadError ? thrown.error : thrown
        failure = """ "ename": "$(nameof(typeof(cause)))", "traceback": [],
            "evalue": $(quoted(sprint(showerror, cause)))"""
        publish("error", "{$failure}")
        """{"status": "error", $count, $failure}"""
    end
end

function answer(socket)
    sender, header, content = receive(socket)
    publish(type, message) = send(IOPUB, String[], header, type, message)
    request = field(header, "msg_type")
    request == "shutdown_request" && exit()
    publish("status", """{"execution_state": "busy"}""")
    reply = request == "execute_request" ? execute(field(content, "code"), publish) :
        """{"status": "ok", "protocol_version": "5.3", "language_info": {"name": "julia"}}"""
    send(socket, sender, header, replace(request, "request" => "reply"), reply)
    publish("status", """{"execution_state": "idle"}""")
end

function answer_waiting_requests()
    items = [PollItem(socket, 0, READABLE, 0) for socket in (CONTROL, SHELL)]
    @ccall ZMQ.zmq_poll(items::Ptr{PollItem}, 2::Cint, 1000::Clong)::Cint
    foreach(item -> item.found == 0 || answer(item.socket), items)
end

# As under IJulia, SIGINT raises InterruptException in a cell, and is ignored between cells.
Base.exit_on_sigint(false)
while true
    try
        disable_sigint(answer_waiting_requests)
    catch thrown
        thrown isa InterruptException || rethrow()
    end
end

end
