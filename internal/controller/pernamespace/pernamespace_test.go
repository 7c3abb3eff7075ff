package pernamespace

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"k8s.io/apimachinery/pkg/types"
)

func TestAWatchEndsFiveMinutesAfterItsLastUser(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		web, api := types.NamespacedName{Namespace: "shop", Name: "web"}, types.NamespacedName{Namespace: "shop", Name: "api"}
		watches := New(t.Context(), func(ctx context.Context, _ string) context.Context { return ctx })
		_, used := watches.Leave(web)
		assert.False(t, used)

		first := watches.Use(web)
		assert.Same(t, first, watches.Use(api))
		assert.NotSame(t, first, watches.Use(types.NamespacedName{Namespace: "blog", Name: "web"}))
		watches.Leave(web)
		time.Sleep(2 * keptFor)
		watches.Leave(api)
		time.Sleep(keptFor - time.Second)
		assert.Same(t, first, watches.Use(web))
		time.Sleep(2 * keptFor)
		assert.NoError(t, first.Err())

		watches.Leave(web)
		time.Sleep(keptFor)
		synctest.Wait()
		assert.ErrorIs(t, first.Err(), context.Canceled)
		assert.NoError(t, watches.Use(web).Err())
	})
}
