//! Zig writes the thunk and the descriptor that TR_FUNCTION writes for C.
const tr = @import("typereg.zig");

const Average = extern struct { count: i64, mean: f64 };

fn add(_: ?*tr.TrCall, args: [*c]const tr.TrValue, result: ?*anyopaque) callconv(.c) void {
    const self: *Average = @ptrCast(@alignCast(args[0].pointer));
    const value = args[1].real;
    if (value != value) return tr.TrErr_Set(tr.TrErr_Builtin("ValueError"), "the value is not a number");
    self.count +|= 1;
    self.mean += (value - self.mean) / @as(f64, @floatFromInt(self.count));
    @as(*f64, @ptrCast(@alignCast(result))).* = self.mean;
}

const add_def: tr.TrFunctionDef = .{
    .size = @sizeOf(tr.TrFunctionDef),
    .declaration = "double add(Average *self, double value)",
    .count = 2,
    .kinds = kinds(&.{ tr.TR_KIND_OTHER, tr.TR_KIND_DOUBLE }),
    .result = tr.TR_KIND_DOUBLE,
    .result_size = @sizeOf(f64),
    .thunk = add,
};

fn kinds(given: []const u8) [tr.TR_MAX_PARAMETERS]u8 {
    var all: [tr.TR_MAX_PARAMETERS]u8 = @splat(0);
    @memcpy(all[0..given.len], given);
    return all;
}

fn member(class: ?*tr.TrType, comptime name: [:0]const u8, kind: u8) void {
    const size = @sizeOf(@FieldType(Average, name));
    _ = tr.TrType_RegisterMember(class, name, "Average", @offsetOf(Average, name), size, kind, tr.TR_READONLY, null);
}

fn setup(module: ?*tr.TrModule) callconv(.c) i32 {
    var class = tr.TrType_Setup(module, "Average", "Average", @sizeOf(Average), @alignOf(Average));
    _ = tr.TrType_Register(class, tr.TR_TP_DERIVE, tr.TR_DERIVE_REPR);
    member(class, "count", tr.TR_KIND_INT64);
    member(class, "mean", tr.TR_KIND_DOUBLE);
    _ = tr.TrType_RegisterMethod(class, "add", &add_def, 0, "Take in a value, and return the mean so far.");
    return tr.TrType_Ready(&class);
}

export fn PyInit_average() ?*tr.TrObject {
    return tr.TrModule_Init("average", setup, tr.TR_MODULE_THREAD_SAFE, tr.TR_ABI_VERSION);
}
