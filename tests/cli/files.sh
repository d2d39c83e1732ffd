#!/usr/bin/env bash
# Data files, as people save them. Each gives the right numbers or a message.
# shellcheck source=tests/support/cli.sh
. "$(dirname "$0")/../support/cli.sh"

start() {
    start_for_cli
    for type in float int uchar half float2 float3; do
        echo "kernel void ${type}s(global $type *x) {}"
    done >keep.cl
}

# reads TYPE FILE NUMBERS
reads() {
    prints "x = $3" run keep.cl -k "${1}s" --global 1 "x=@$2" --out x
}

# refuses TYPE FILE PATTERN
refuses() {
    exits 2 "$3" run keep.cl -k "${1}s" --global 1 "x=@$2" --out x
}

# text CONTENTS [NAME]: prints the new file's name.
text() {
    printf '%b' "$1" >"${2:-x.csv}"
    echo "${2:-x.csv}"
}

# npy DESCR FORTRAN SHAPE BYTES
npy() {
    printf "\x93NUMPY\x01\x00\x76\x00%-117s\n%b" "{'descr': '$1', 'fortran_order': $2, 'shape': ($3), }" "$4" >x.npy
    echo x.npy
}

test_text_is_read_as_people_save_it() {
    local contents
    start
    for contents in '1.5\n2\n-3\n4\n' '\xef\xbb\xbf1.5\r\n2\r\n-3\r\n4' '1.5\r2\r-3\r4\r' '1.5,2\n-3.0,4\n' '1.5;2\n\n-3;4\n\n' \
        '1.5\t2\n-3\t4\n' '  1.5  2 -3\n4 ' '"1.5","2"\n"-3.0","4"' '# made by hand\n1.5e0 # first\n+2\n-3.\n04\n' \
        'mass (kg)\n1.5\n2\n-3\n4\n' '[[1.5, 2],\n [-3, 4]]' '[ 1.5  2.  -3.   4. ]' '1.5, 2, -3,\n4\n' '1.5,\n2,\n-3,\n4,\n,\n'; do
        reads float "$(text "$contents")" '1.5 2 -3 4'
    done
    reads float2 "$(text 're,im\n1,2\n3,4\n')" '(1, 2) (3, 4)'
    reads float3 "$(text '1 2 3\n4 5 6\n' points)" '(1, 2, 3) (4, 5, 6)'
    reads int "$(text '1,2\n3,4\n')" '1 2 3 4'
    echo 7 8 | reads int - '7 8'
}

test_text_that_could_be_misread_is_refused() {
    start
    refuses float "$(text '1,5\n2,25\n')" 'x.csv:1: "1,5" could be one number or two'
    refuses int "$(text '1,500\n22,000\n')" 'could be one number or two'
    refuses float "$(text '1,5;2,5\n')" 'x.csv:1: commas stand beside'
    refuses float "$(text '1,5\n2\n')" 'x.csv:2: this row has 1'
    refuses float "$(text '1,,3\n')" 'a cell is empty'
    refuses float "$(text '1\t2\t3\n4\t\t6\n')" 'x.csv:2: this row has 2'
    refuses float "$(text '1\n#N/A\n3\n')" 'x.csv:2: "#N/A" is not a number'
    refuses float "$(text '1\n(3)\n')" 'x.csv:2: (3) could be negative'
    refuses float "$(text '１\n2\n')" 'x.csv:1: "１" is not a number'
    refuses float "$(text '1O\n2\n')" 'x.csv:1: "1O" is not a number'
    refuses float "$(text '"1,5"\n')" '"1,5" is not a number'
    refuses float "$(text 'id,x\n0,1.5\n1,2.5\n')" '2 columns with titles'
    refuses int "$(text '1\n2.5\n')" 'x.csv:2: 2.5 does not fit'
    refuses uchar "$(text '256\n')" '256 does not fit'
    refuses float3 "$(text '1 2 3 4\n')" 'no whole number of float3'
    refuses float "$(text '\xff\xfe1\x00\n\x002\x00')" UTF-16
    refuses float "$(text '')" 'it is empty'
    refuses float "$(text 'PK\x03\x04\x00\x00\x00\x00' x.npz)" 'zip archive'
    refuses float . 'Is a directory'
}

test_raw_bytes_are_told_from_text() {
    start
    reads int "$(text '\x01\x00\x00\x00\xff\xff\xff\xff' x.dat)" '1 -1'
    reads uchar "$(text '12\n' x.bin)" '49 50 10'
    refuses int "$(text '1 2\n' x.bin)" '@text:x.bin or @raw:x.bin'
    reads int text:x.bin '1 2'
    reads uchar "raw:$(text 'hi')" '104 105'
    refuses int "$(text '\x01\x00\x00' x.bin)" '3 raw bytes are no whole number of int'
}

test_npy_of_any_type_and_order_is_converted() {
    start
    reads float "$(npy '<f4' False 2, '\0\0\xc0\x3f\0\0\0\xc0')" '1.5 -2'
    reads half "$(npy '<f8' False '' '\0\0\0\0\0\0\xf8\x3f')" '1.5'
    reads int "$(npy '>i2' False 2, '\x01\x00\xff\xfe')" '256 -2'
    reads int "$(npy '|u1' True '2, 3' '\x01\x04\x02\x05\x03\x06')" '1 2 3 4 5 6'
    reads float3 x.npy '(1, 2, 3) (4, 5, 6)'
    refuses float2 x.npy 'rows of 3 numbers'
    reads float2 "$(npy '<c8' False 1, '\0\0\xc0\x3f\0\0\0\xc0')" '(1.5, -2)'
    refuses float x.npy complex
    refuses uchar "$(npy '|i1' False 2, '\x01\xff')" 'element 1: -1 does not fit'
    refuses float "$(npy '<f4' False 2, '\0\0\xc0\x3f')" 'cut short'
    refuses float "$(npy '<f4' False '4294967296, 4294967296' '')" malformed
    refuses float "$(npy '<U1' False 1, 'a\0\0\0')" 'dtype, U1'
    refuses float "$(text '12345678901234567890' x.npy)" 'does not start like'
}

test_what_is_saved_reads_back_the_same() {
    local file values='(0.1, -0.0, 3e+30) (NaN, 1e-40, 16777216)'
    start
    for file in y.npy y.txt y.csv y.tsv y.json y.bin; do
        prints '' run keep.cl -k float3s --global 1 'x=0.1,-0,3e30,nan,1e-40,16777216' --out "x=$file"
        reads float3 "$file" "$values"
    done
    [[ $(head -c 128 y.npy | tail -c +11) == "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }"* ]]
    [[ $(stat -c %s y.npy y.bin | xargs) == '152 32' ]]
}

test_an_output_may_replace_its_input_and_keeps_its_shape() {
    start
    chmod 640 "$(npy '|u1' False '2, 2' '\x01\x02\x03\x04')"
    prints '' run saxpy.cl --global 4 a=2 x=@x.npy y=@x.npy --out y=x.npy --out y=y.csv
    reads float x.npy '3 6 9 12'
    [[ $(stat -c %a x.npy) == 640 && $(<y.csv) == $'3, 6\n9, 12' ]]
    exits 1 'No space left' run saxpy.cl --global 4 a=2 x=@x.npy y=@x.npy --out y=/dev/full
}

run_tests "$@"
