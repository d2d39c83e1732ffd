# Takes recorded exchanges. Gives one JSON Schema for them all, the instance to hold against it, and the operations of
# $api that none of them used.
def operations:
  [$api[0].paths | to_entries[] | .key as $path | .value | to_entries[] | .value + {method: .key, $path}];

def operation_of:
  (.url | capture("://[^/]+(?<path>[^?]*)").path) as $path
  | (.method | ascii_downcase) as $method
  | first(operations[] | select(.method == $method and (.path | gsub("{[a-z]+}"; "[^/]+") as $pattern | $path | test("^\($pattern)$"))))
    // error("no operation for \($method) \($path)");

def query_of: [.url | scan("[?&]([a-z_]+)")[]];

# The server may add to its answers in a later release, but not without saying so in this one.
def closed: walk(if type == "object" and .type == "object" and has("properties") then .additionalProperties = false else . end);

def schema_of:
  operation_of as $operation
  | ($operation.responses["\(.http_code)"] // (select(.http_code >= 400) | $api[0].components.responses.Problem)
      // error("\(.url): status \(.http_code) is not described")) as $response
  | (.content_type // "" | sub(";.*"; "")) as $type
  | if $type != "" and ($response.content | has($type) | not) then error("\(.url): \($type) is not described")
    elif $type == "" and $response.content then error("\(.url): there is no body")
    elif query_of - [$operation.parameters[].name] != [] then error("\(.url): its query is not described")
    else {properties: {
      got: ($response.content[$type].schema // {}),
      sent: (if .sent == null or .http_code >= 400 then {} else $operation.requestBody.content["application/json"].schema // false end)}}
    end;

def by_index: to_entries | map(.key |= tostring) | from_entries;

{
  schema: {components: ($api[0].components | closed), properties: (map(schema_of) | by_index)},
  instance: by_index,
  unused: ((operations | map("\(.method) \(.path)")) - map(operation_of | "\(.method) \(.path)"))
}
