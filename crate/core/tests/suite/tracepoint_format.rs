//! The format file of a tracepoint with one field of each kind.

pub const EVERY_KIND_OF_FIELD: &str = "name: open\nID: 7\nformat:\n\
    \tfield:__data_loc char[] path;\toffset:0;\tsize:4;\tsigned:0;\n\
    \tfield:__rel_loc u16[] ports;\toffset:4;\tsize:4;\tsigned:0;\n\
    \tfield:short deltas[2];\toffset:8;\tsize:4;\tsigned:1;\n\
    \tfield:const void * where;\toffset:12;\tsize:4;\tsigned:0;\n\
    \tfield:unsigned int vec;\toffset:16;\tsize:4;\tsigned:0;\n\
    \tfield:char rest[];\toffset:28;\tsize:0;\tsigned:0;\n\
    print fmt: \"%s\", __print_symbolic(REC->vec, { 0, \"HI\" }, { 1, \"TIMER\" })\n";
