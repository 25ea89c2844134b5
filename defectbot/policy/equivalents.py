"""The checks of other analysers that report the same defects as each rule."""

CLANG_TIDY = {
    "null-dereference": (
        "clang-analyzer-core.CallAndMessage",
        "clang-analyzer-core.NonNullParamChecker",
        "clang-analyzer-core.NullDereference",
        "clang-analyzer-nullability.NullableDereferenced",
        "clang-analyzer-unix.cstring.NullArg",
        "clang-diagnostic-nonnull",
        "clang-diagnostic-null-dereference",
    ),
    "uninitialized-value": (
        "clang-analyzer-core.CallAndMessage",
        "clang-analyzer-core.UndefinedBinaryOperatorResult",
        "clang-analyzer-core.uninitialized.ArraySubscript",
        "clang-analyzer-core.uninitialized.Assign",
        "clang-analyzer-core.uninitialized.Branch",
        "clang-analyzer-core.uninitialized.NewArraySize",
        "clang-analyzer-core.uninitialized.UndefReturn",
        "clang-analyzer-optin.cplusplus.UninitializedObject",
        "clang-diagnostic-conditional-uninitialized",
        "clang-diagnostic-sometimes-uninitialized",
        "clang-diagnostic-uninitialized",
        "cppcoreguidelines-pro-type-member-init",
        "hicpp-member-init",
    ),
    "dead-store": (
        "clang-analyzer-deadcode.DeadStores",
        "clang-diagnostic-unused-but-set-parameter",
        "clang-diagnostic-unused-but-set-variable",
        "clang-diagnostic-unused-variable",
    ),
}

CPPCHECK = {
    "null-dereference": (
        "ctunullpointer",
        "nullPointer",
        "nullPointerDefaultArg",
        "nullPointerOutOfMemory",
        "nullPointerOutOfResources",
        "nullPointerRedundantCheck",
    ),
    "uninitialized-value": (
        "ctuuninitvar",
        "legacyUninitvar",
        "uninitDerivedMemberVar",
        "uninitDerivedMemberVarPrivate",
        "uninitMemberVar",
        "uninitMemberVarPrivate",
        "uninitStructMember",
        "uninitdata",
        "uninitvar",
    ),
    "dead-store": (
        "redundantAssignInSwitch",
        "redundantAssignment",
        "redundantInitialization",
        "unreadVariable",
        "uselessAssignmentArg",
        "uselessAssignmentPtrArg",
    ),
}
