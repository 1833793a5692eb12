/**
 * One live sandbox.
 *
 * <pre>
 * InitConnection  the frames to and from an init, on one channel
 * Sandbox         its lifetime: the set-up, the init, its Belongings, and its launch; a WaitingSandbox has no command yet
 * Execution       one command, from its start to its outcome: a MainExecution, or a FurtherExecution through the Door
 * Handle          the user's view of an execution, which the Janitor cleans up after
 * Roster          all executions that a backend follows, each for an Owner
 * </pre>
 */
@NullMarked
package cage.core.sandbox.impl;

import org.jspecify.annotations.NullMarked;
