#!/usr/bin/env bash
# Bad input gets a problem document that names the field and the value, and changes nothing.
# shellcheck source=tests/support/http.sh
. "$(dirname "$0")/../support/http.sh"

# Each line is: STATUS | CODE | words of the detail, joined by commas | METHOD | PATH | BODY
# BUFFER and PROGRAM stand for ids, and a path that does not start with a slash is in the session.
check_lines() {
    local status code words method path body list
    while IFS='|' read -r status code words method path body; do
        [[ $path == /* ]] || path=$S/$path
        body=${body//BUFFER/$BUFFER}
        call "$method" "${path//BUFFER/$BUFFER}" "${body//PROGRAM/$PROGRAM}" -H 'Content-Type: application/json'
        IFS=, read -ra list <<<"$words"
        refused "$status" "$code" "${list[@]}"
    done
    holds "$BUFFER" '[1, 2, 3, 4]'
    call GET "$S"
    expect 200 '.memory == 16 and .launches == 0'
}

set_up() {
    start_server "$@"
    open_session
    BUFFER=$(buffer '{"type": "int", "data": [1, 2, 3, 4]}')
    PROGRAM=$(program 'kernel void k(uchar n, global float *f, local int *l) {} kernel void j(global int *p, float2 v) { *p = 0; }')
}

test_bad_requests() {
    set_up
    check_lines <<'LINES'
404|TELECL_NOT_FOUND|/v1/nothing|GET|/v1/nothing|
405|TELECL_METHOD_NOT_ALLOWED|POST,GET|GET|/v1/run|
400|TELECL_BAD_REQUEST|line 1,column 9|POST|buffers|{"size" 4}
400|TELECL_BAD_REQUEST|duplicate|POST|buffers|{"size": 4, "size": 8}
400|TELECL_BAD_REQUEST|[4],object|POST|buffers|[4]
400|TELECL_BAD_REQUEST|sise,size|POST|buffers|{"sise": 4}
400|TELECL_BAD_REQUEST|ofset|GET|buffers/BUFFER/data?ofset=4|
400|TELECL_BAD_REQUEST|buffer,twice|POST|buffers/BUFFER/fill|{"buffer": "b9", "value": 1}
400|TELECL_BAD_REQUEST|as a string|POST|buffers|{"type": "ulong", "data": [18446744073709551615]}
400|TELECL_BAD_REQUEST|as strings|POST|buffers|{"type": "float", "data": [NaN]}
400|TELECL_BAD_REQUEST|source,required|POST|/v1/run|{"global": 1}
400|TELECL_BAD_REQUEST|Upgrade|GET|stream|
LINES
}

test_bad_buffers() {
    set_up --session-memory 1M
    check_lines <<'LINES'
400|TELECL_BAD_REQUEST|size,required|POST|buffers|{}
400|TELECL_BAD_REQUEST|size,-4|POST|buffers|{"size": -4}
400|TELECL_BAD_REQUEST|size,1.5|POST|buffers|{"size": 1.5}
400|CL_INVALID_BUFFER_SIZE|size,0|POST|buffers|{"size": 0}
400|CL_INVALID_BUFFER_SIZE|size,6,int|POST|buffers|{"size": 6, "type": "int"}
400|CL_INVALID_BUFFER_SIZE|size,9000000000000000|POST|buffers|{"size": 9000000000000000}
400|CL_INVALID_BUFFER_SIZE|length,4611686018427387904|POST|buffers|{"type": "int", "length": 4611686018427387904}
413|CL_MEM_OBJECT_ALLOCATION_FAILURE|size,1048570,1048576|POST|buffers|{"size": 1048570}
400|TELECL_BAD_REQUEST|type,"float5"|POST|buffers|{"type": "float5", "length": 1}
400|TELECL_BAD_REQUEST|length,type|POST|buffers|{"length": 1}
400|TELECL_BAD_REQUEST|access,"some","both"|POST|buffers|{"size": 4, "access": "some"}
400|TELECL_BAD_REQUEST|length,3|POST|buffers|{"type": "int", "length": 3, "data": [1]}
400|CL_INVALID_VALUE|data[1],256,uchar|POST|buffers|{"type": "uchar", "data": [1, 256]}
400|CL_INVALID_VALUE|data[0],1.5,int|POST|buffers|{"type": "int", "data": [1.5]}
400|CL_INVALID_VALUE|data[0],1e39,float|POST|buffers|{"type": "float", "data": [1e39]}
400|CL_INVALID_VALUE|data[1][0],"x"|POST|buffers|{"type": "int", "data": [[1], ["x"]]}
400|CL_INVALID_VALUE|data[1],[3]|POST|buffers|{"type": "int", "data": [[1, 2], [3]]}
400|CL_INVALID_VALUE|data,3,int2|POST|buffers|{"type": "int2", "data": [1, 2, 3]}
400|CL_INVALID_VALUE|data,base64|POST|buffers|{"data": "not base64!"}
404|CL_INVALID_MEM_OBJECT|buffer,b999|GET|buffers/b999|
404|CL_INVALID_MEM_OBJECT|buffer,nonsense|DELETE|buffers/nonsense|
404|CL_INVALID_MEM_OBJECT|target,b999|POST|copies|{"source": "BUFFER", "target": "b999"}
400|CL_INVALID_VALUE|offset 12,16|PUT|buffers/BUFFER/data?offset=12|[9, 9]
400|CL_INVALID_VALUE|data[1]|PUT|buffers/BUFFER/data|[9, null]
400|CL_INVALID_VALUE|offset,1,bytes|PUT|buffers/BUFFER/data?offset=1|[9]
400|CL_INVALID_VALUE|18446744073709551615|GET|buffers/BUFFER/data?offset=8&size=18446744073709551615|
400|TELECL_BAD_REQUEST|offset,"-1"|GET|buffers/BUFFER/data?offset=-1|
400|CL_INVALID_VALUE|size 6|POST|buffers/BUFFER/fill|{"value": 1, "size": 6}
LINES
}

test_bad_launches() {
    set_up
    k='"program": "PROGRAM", "kernel": "k"'
    j='"program": "PROGRAM", "kernel": "j", "args": [{"buffer": "BUFFER"}, 1]'
    check_lines <<LINES
404|CL_INVALID_PROGRAM|program,p999|POST|launches|{"program": "p999", "global": 1}
400|CL_INVALID_KERNEL_NAME|kernel,k,j|POST|launches|{"program": "PROGRAM", "global": 1}
400|CL_INVALID_KERNEL_NAME|"z"|POST|launches|{"program": "PROGRAM", "kernel": "z", "global": 1}
400|CL_INVALID_KERNEL_ARGS|args,3,not 1|POST|launches|{$k, "global": 1, "args": [1]}
400|CL_INVALID_KERNEL_ARGS|args[2],l|POST|launches|{$k, "global": 1, "args": {"n": 1, "f": {"length": 9}}}
400|CL_INVALID_ARG_INDEX|"m"|POST|launches|{$k, "global": 1, "args": {"m": 1}}
400|CL_INVALID_ARG_VALUE|args[0],uchar n,300|POST|launches|{$k, "global": 1, "args": [300, null, {"local": 4}]}
400|CL_INVALID_ARG_VALUE|args[0],a buffer|POST|launches|{$k, "global": 1, "args": [{"buffer": "BUFFER"}, null, {"local": 4}]}
400|CL_INVALID_ARG_SIZE|args[0],1,not 2|POST|launches|{$k, "global": 1, "args": [{"bytes": "AAA="}, null, {"local": 4}]}
400|CL_INVALID_ARG_VALUE|args[1],not 5|POST|launches|{$k, "global": 1, "args": [1, 5, {"local": 4}]}
400|CL_INVALID_ARG_VALUE|args[1],a value|POST|launches|{$k, "global": 1, "args": [1, {"bytes": "AAAAAAAAAAE="}, {"local": 4}]}
400|CL_INVALID_ARG_VALUE|args[1],float,int|POST|launches|{$k, "global": 1, "args": [1, {"buffer": "BUFFER"}, {"local": 4}]}
404|CL_INVALID_MEM_OBJECT|args[1],b999|POST|launches|{$k, "global": 1, "args": [1, {"buffer": "b999"}, {"local": 4}]}
400|TELECL_BAD_REQUEST|args[1],lenght|POST|launches|{$k, "global": 1, "args": [1, {"lenght": 1}, {"local": 4}]}
400|CL_INVALID_ARG_SIZE|args[2],0|POST|launches|{$k, "global": 1, "args": [1, null, {"local": 0}]}
422|CL_OUT_OF_RESOURCES|1000000000,local memory|POST|launches|{$k, "global": 1, "args": [1, null, {"local": 1000000000}]}
400|CL_INVALID_ARG_VALUE|args[1],float2|POST|launches|{"program": "PROGRAM", "kernel": "j", "global": 1, "args": [null, [1, 2, 3]]}
400|TELECL_BAD_REQUEST|global,[1, 1|POST|launches|{$j, "global": [1, 1, 1, 1]}
400|CL_INVALID_GLOBAL_WORK_SIZE|global[1],0|POST|launches|{$j, "global": [1, 0]}
400|CL_INVALID_WORK_DIMENSION|local,[1]|POST|launches|{$j, "global": [1, 1], "local": [1]}
400|CL_INVALID_WORK_GROUP_SIZE|local[0],3,4|POST|launches|{$j, "global": 4, "local": 3, "wait": false}
400|CL_INVALID_WORK_ITEM_SIZE|local[0],1048576|POST|launches|{$j, "global": 1048576, "local": 1048576}
400|CL_INVALID_COMMAND_QUEUE|queue,8|POST|launches|{$j, "global": 1, "queue": 8}
404|CL_INVALID_EVENT|after,e999|POST|launches|{$j, "global": 1, "after": ["e999"]}
LINES
}

repeat() {
    head -c "$2" < <(yes "$1" | tr -d '\n')
}

test_input_past_a_limit_is_refused_cheaply() {
    set_up
    repeat '[' 100000 >deep
    call POST "$S/buffers" @deep
    refused 400 TELECL_BAD_REQUEST deep
    { printf '{"data": [' && repeat '{},' 9000000 && printf '{}]}'; } >objects
    call POST "$S/buffers" @objects
    refused 413 TELECL_TOO_LARGE objects
    repeat ' ' 17000000 >source
    echo 'kernel void k(void) {}' >>source
    call POST "$S/programs" @source -H 'Content-Type: text/plain'
    refused 413 TELECL_TOO_LARGE source 16777216
    truncate -s 4G huge
    call POST "$S/buffers" "" -T huge
    refused 413 TELECL_TOO_LARGE body 67108864
    check_lines </dev/null
}

test_a_million_numbers_are_within_the_limits() {
    start_server
    jq -nc --arg source "$SAXPY" '[range(1000000)] as $x | {source: $source, global: 1000000, args: [0.5, $x, {data: $x, out: true}]}' >job
    call POST /v1/run @job
    expect 200 '.outputs.y == [range(1000000) | . * 1.5]'
}

test_a_number_in_a_string_is_decimal() {
    start_server --spares 1
    open_session
    call POST "$S/buffers" '{"type": "int", "data": ["0x10"]}'
    refused 400 CL_INVALID_VALUE '"0x10" is not a number'
    holds "$(buffer '{"type": "int", "data": ["-0", "010"]}')" '[0, 10]'
}

run_tests "$@"
