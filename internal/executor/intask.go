package executor

import "context"

// InTask reports whether ctx comes from a task that holds a place, and so has one to lend.
func InTask(ctx context.Context) bool { return nearest(ctx).placeHolder() != nil }
