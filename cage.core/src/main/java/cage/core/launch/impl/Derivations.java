package cage.core.launch.impl;

import cage.api.SandboxException;
import cage.api.SandboxPolicy;
import java.lang.ref.WeakReference;
import java.util.concurrent.atomic.AtomicReferenceArray;

/**
 * Remembers a few policies that were made of others. A policy works out its description once, which a new copy for each
 * launch would undo. It keeps none from being collected.
 */
final class Derivations {
    interface Recipe {
        SandboxPolicy derive() throws SandboxException;
    }

    private record Known(SandboxPolicy given, Object cause, SandboxPolicy derived) {}

    private static final int SLOTS = 16;

    private final AtomicReferenceArray<WeakReference<Known>> slots = new AtomicReferenceArray<>(SLOTS);

    /** @param cause all that the result depends on, beside the given policy */
    @SuppressWarnings("ReferenceEquality") // equal policies can have their variables in another order
    SandboxPolicy of(SandboxPolicy given, Object cause, Recipe recipe) throws SandboxException {
        int slot = System.identityHashCode(given) & (SLOTS - 1);
        WeakReference<Known> held = slots.get(slot);
        Known known = held == null ? null : held.get();
        if (known == null || known.given() != given || !known.cause().equals(cause)) {
            known = new Known(given, cause, recipe.derive());
            slots.set(slot, new WeakReference<>(known));
        }
        return known.derived();
    }
}
