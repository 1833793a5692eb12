/** Trial launches: what a host allows, and what a command meets inside and which options it needs. */
@NullMarked
package cage.core.doctor.impl;

import org.jspecify.annotations.NullMarked;
